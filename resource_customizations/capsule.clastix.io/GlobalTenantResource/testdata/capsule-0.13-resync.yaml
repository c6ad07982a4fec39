# Capsule 0.13 overwrites Ready at every resync.
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: settings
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
  conditions:
    - type: Ready
      status: Unknown
      reason: Reconciling
      message: A pass has begun
      lastTransitionTime: "2026-03-02T09:30:00Z"
    - type: Cordoned
      status: "False"
      reason: Active
      message: Not cordoned
      lastTransitionTime: "2026-03-02T09:30:00Z"
