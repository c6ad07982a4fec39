# Uses cert-manager to issue the webhook's certificate, which the operator issues by default. List it under
# `components`, with kustomize/operator.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - certificate.yaml
