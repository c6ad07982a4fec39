apiVersion: capsule.clastix.io/v1beta2
kind: TenantResource
metadata:
  annotations:
    capstan.dev/cordon: lifted
  generation: 2
  name: settings
  namespace: solar-dev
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
