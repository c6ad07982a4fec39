apiVersion: addons.projectcapsule.dev/v1alpha1
kind: SopsProvider
metadata:
  name: solar
  generation: 1
spec:
  keys:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  sops:
    - matchLabels:
        capsule.clastix.io/tenant: solar
