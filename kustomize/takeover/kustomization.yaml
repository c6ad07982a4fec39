# Omits the default CapsuleConfiguration from kustomize/operator, so that the one that Capsule installed is
# unchanged.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - patch: |
      $patch: delete
      apiVersion: capsule.clastix.io/v1beta2
      kind: CapsuleConfiguration
      metadata:
        name: default
