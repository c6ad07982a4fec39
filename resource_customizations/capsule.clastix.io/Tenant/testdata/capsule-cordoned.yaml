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
  size: 1
  conditions:
    - type: Cordoned
      status: "True"
      reason: Cordoned
      message: Cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
