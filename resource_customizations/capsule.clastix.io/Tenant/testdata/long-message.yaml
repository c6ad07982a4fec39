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
      status: "False"
      reason: Failed
      message: 'These namespaces could not be updated: solar-team-00, solar-team-01, solar-team-02, solar-team-03, solar-team-04, solar-team-05,
        solar-team-06, solar-team-07, solar-team-08, solar-team-09, solar-team-10, solar-team-11, solar-team-12, solar-team-13, solar-team-14,
        solar-team-15, solar-team-16, solar-team-17, solar-team-18, solar-team-19, solar-team-20, solar-team-21, solar-team-22, solar-team-23,
        solar-team-24, solar-team-25, solar-team-26, solar-team-27, solar-team-28, solar-team-29'
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
