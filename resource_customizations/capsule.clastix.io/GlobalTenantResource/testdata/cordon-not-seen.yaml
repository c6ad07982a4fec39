apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: settings
  generation: 3
spec:
  resyncPeriod: 60s
  settings: {}
  resources:
    - rawItems:
        - apiVersion: v1
          kind: ConfigMap
          metadata:
            name: settings
          data:
            region: north
  cordoned: true
status:
  observedGeneration: 2
  size: 3
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
