# Adds health checks, actions and diff rules for the Capsule kinds to the
# argocd-cm of the kustomization that lists it. Other keys stay as they are.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
    target:
      kind: ConfigMap
      name: argocd-cm
