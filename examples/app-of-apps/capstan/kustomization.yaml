apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../kustomize/operator
images:
  - name: capstan
    newName: registry.example.com/capstan
patches:
  # Deleting a definition would delete every object of its kind. And Argo CD can be
  # minutes late to see one established, which the configuration's health proves anyway.
  - target: {kind: CustomResourceDefinition}
    patch: |
      kind: CustomResourceDefinition
      metadata:
        name: any
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          argocd.argoproj.io/ignore-healthcheck: "true"
