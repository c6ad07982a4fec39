# A cordon must not hide a failure: a wave would wait where it should stop.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
spec:
  owners:
    - kind: User
      name: solar-owner
  cordoned: true
status:
  observedGeneration: 2
  state: Cordoned
  size: 2
  conditions:
    - type: Cordoned
      status: "True"
      reason: Cordoned
      message: Cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Ready
      status: "False"
      reason: Failed
      message: the quota of solar-dev could not be written
      lastTransitionTime: "2026-03-02T09:30:00Z"
