apiVersion: capsule.clastix.io/v1beta2
kind: TenantResource
metadata:
  name: settings
  namespace: solar-dev
  generation: 2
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
status:
  observedGeneration: 2
  size: 3
  processedItems:
    - version: v1
      kind: ConfigMap
      namespace: solar-prod
      name: settings
      status:
        type: Ready
        status: "False"
        message: it exists and adopt is off
    - version: v1
      kind: ConfigMap
      namespace: solar-ci
      name: settings
      status:
        type: Ready
        status: "True"
    - version: v1
      kind: ConfigMap
      namespace: solar-dev
      name: settings
      status:
        type: Ready
        status: "False"
        message: the account may not create ConfigMaps
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: 2 objects could not be applied
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
