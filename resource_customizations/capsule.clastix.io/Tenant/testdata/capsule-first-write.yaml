# Capsule's first status has no observedGeneration.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 1
spec:
  owners:
    - kind: User
      name: solar-owner
status:
  state: Active
  size: 0
  conditions:
    - type: Ready
      status: Unknown
      reason: Reconciling
      message: A pass has begun
      lastTransitionTime: "2026-03-02T09:30:00Z"
