# Adds health and cordon actions for tenant namespaces. It is a separate component because Argo CD runs these
# scripts for every Namespace.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
    target:
      kind: ConfigMap
      name: argocd-cm
