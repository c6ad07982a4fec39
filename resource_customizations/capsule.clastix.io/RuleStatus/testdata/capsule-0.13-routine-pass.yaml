apiVersion: capsule.clastix.io/v1beta2
kind: RuleStatus
metadata:
  name: capsule-managed-rules
  namespace: solar-dev
  generation: 2
spec:
  - enforce:
      action: deny
      services:
        types:
          - NodePort
status:
  observedGeneration: 2
  conditions:
    - type: Ready
      status: Unknown
      reason: Reconciling
      message: A pass has begun
      lastTransitionTime: "2026-03-02T09:30:00Z"
