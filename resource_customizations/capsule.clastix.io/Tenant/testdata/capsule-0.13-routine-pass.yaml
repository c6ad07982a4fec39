# Capsule 0.13 overwrites Ready at the start of every reconcile.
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
      status: Unknown
      reason: Reconciling
      message: A pass has begun
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
