# The GitSync controller. It goes in the namespace capstan-system, which
# kustomize/operator declares; list it under `components` beside that.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - capstan.dev_gitsyncs.yaml
  - rbac.yaml
  - deployment.yaml
