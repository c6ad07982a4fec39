apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: ci
  namespace: solar-dev
  generation: 2
spec:
  pool: shared
  claim:
    requests.memory: 8Gi
    requests.cpu: "5"
status:
  observedGeneration: 2
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: pool "shared" does not exist
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
