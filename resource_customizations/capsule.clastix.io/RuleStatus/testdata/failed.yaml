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
      status: "False"
      reason: Failed
      message: rule 1 has a bad expression
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
