# The status has no observedGeneration, and the object is at generation 2.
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
  state: Active
  size: 2
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
