# An owner that no tenant selects is still ready.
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
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
