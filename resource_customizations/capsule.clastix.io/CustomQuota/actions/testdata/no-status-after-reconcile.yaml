apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata:
  annotations:
    reconcile.projectcapsule.dev/requestedAt: "2026-03-02T10:00:00Z"
  generation: 1
  name: services
  namespace: solar-dev
spec:
  limit: "10"
  options: {}
  sources:
    - apiVersion: v1
      kind: Service
      op: count
