# The conditions are of an earlier generation than the status.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
spec:
  owners:
    - kind: User
      name: solar-owner
status:
  observedGeneration: 2
  state: Active
  size: 2
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 1
    - type: Cordoned
      status: "True"
      reason: Cordoned
      message: Cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 1
