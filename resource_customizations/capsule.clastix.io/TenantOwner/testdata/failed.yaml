apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata:
  name: solar-admins
  generation: 2
spec:
  kind: Group
  name: solar-admins
status:
  observedGeneration: 2
  tenants:
    - solar
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: the tenants could not be listed
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
