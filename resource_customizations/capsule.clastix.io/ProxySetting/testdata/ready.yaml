apiVersion: capsule.clastix.io/v1beta1
kind: ProxySetting
metadata:
  name: solar
  namespace: solar-dev
  generation: 2
spec:
  subjects:
    - kind: User
      name: solar-owner
status:
  observedGeneration: 2
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
