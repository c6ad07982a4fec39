apiVersion: capsule.clastix.io/v1beta2
kind: GlobalCustomQuota
metadata:
  annotations:
    reconcile.projectcapsule.dev/requestedAt: "2026-03-02T10:00:00Z"
  generation: 2
  name: services
spec:
  limit: "10"
  options: {}
  scopeSelectors:
    - prunedByTheAPIServer: true
  sources:
    - apiVersion: v1
      kind: Service
      op: count
