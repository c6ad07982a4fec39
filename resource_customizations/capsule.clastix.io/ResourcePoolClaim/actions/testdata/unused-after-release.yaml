apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  annotations:
    projectcapsule.dev/release: "true"
  generation: 2
  name: ci
  namespace: solar-dev
spec:
  claim:
    requests.cpu: "5"
    requests.memory: 8Gi
  pool: shared
status:
  conditions:
    - lastTransitionTime: "2026-03-02T09:30:00Z"
      message: Reconciled
      observedGeneration: 2
      reason: Succeeded
      status: "True"
      type: Ready
    - lastTransitionTime: "2026-03-02T09:30:00Z"
      message: Every claim fits
      observedGeneration: 2
      reason: NoExhaustions
      status: "False"
      type: Exhausted
    - lastTransitionTime: "2026-03-02T09:30:00Z"
      message: No workload needs this claim
      observedGeneration: 2
      reason: Unused
      status: "False"
      type: Bound
  observedGeneration: 2
  pool:
    name: shared
    uid: 6f1c2b0e-5d4a-4c3b-9a28-7e6d5c4b3a29
