apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: ci
  namespace: solar-dev
  generation: 1
spec:
  pool: shared
  claim:
    requests.memory: 8Gi
    requests.cpu: "5"
