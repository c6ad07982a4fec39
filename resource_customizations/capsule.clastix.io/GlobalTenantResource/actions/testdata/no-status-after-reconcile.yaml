apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  annotations:
    reconcile.projectcapsule.dev/requestedAt: "2026-03-02T10:00:00Z"
  generation: 1
  name: settings
spec:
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
