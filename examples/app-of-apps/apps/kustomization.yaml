apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  # Argo CD's settings are wave 0, so impersonation is on before a team's Application exists.
  - ../argocd
  - capstan.yaml
  - tenants.yaml
  - payments.yaml
  - search.yaml
