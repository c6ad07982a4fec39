apiVersion: capsule.clastix.io/v1beta2
kind: RuleStatus
metadata:
  name: capsule-managed-rules
  namespace: solar-dev
  generation: 1
spec:
  - enforce:
      action: deny
      services:
        types:
          - NodePort
