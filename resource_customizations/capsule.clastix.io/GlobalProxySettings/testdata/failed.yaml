apiVersion: capsule.clastix.io/v1beta1
kind: GlobalProxySettings
metadata:
  name: solar
  generation: 2
spec:
  rules:
    - subjects:
        - kind: Group
          name: solar-admins
status:
  observedGeneration: 2
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: the settings could not be loaded
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
