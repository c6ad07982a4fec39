# Scraping and alerts for the Prometheus Operator, and a dashboard for Grafana's
# sidecar. List it under `components` beside kustomize/operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scrape.yaml
  - alerts.yaml

configMapGenerator:
  - name: capstan-dashboard
    namespace: capstan-system
    files: [capstan.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
