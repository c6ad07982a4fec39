apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: shared
  generation: 1
spec:
  selectors:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  quota:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
