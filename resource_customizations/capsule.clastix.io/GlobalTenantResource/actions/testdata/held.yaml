apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: settings
  generation: 2
  annotations:
    capstan.dev/cordon: held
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
