apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  annotations:
    capstan.dev/cordon: lifted
  generation: 2
  name: settings
spec:
  cordoned: false
  resources:
    - rawItems:
        - apiVersion: v1
          data:
            region: north
          kind: ConfigMap
          metadata:
            name: settings
  resyncPeriod: 60s
  settings: {}
