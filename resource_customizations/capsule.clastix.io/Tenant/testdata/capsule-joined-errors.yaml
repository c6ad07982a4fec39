# Capsule joins errors, and lists namespaces, in a nondeterministic order.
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
  size: 3
  spaces:
    - name: solar-prod
      conditions:
        - type: Ready
          status: "False"
          reason: Failed
          message: the LimitRange is invalid
          lastTransitionTime: "2026-03-02T09:30:00Z"
    - name: solar-ci
      conditions:
        - type: Ready
          status: "True"
          reason: Succeeded
          message: Reconciled
          lastTransitionTime: "2026-03-02T09:30:00Z"
    - name: solar-dev
      conditions:
        - type: Ready
          status: "False"
          reason: Failed
          message: the NetworkPolicy is invalid
          lastTransitionTime: "2026-03-02T09:30:00Z"
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: |-
        solar-prod: the LimitRange is invalid
        solar-dev: the NetworkPolicy is invalid
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
