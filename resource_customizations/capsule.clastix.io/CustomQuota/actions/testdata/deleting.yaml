apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata:
  name: services
  namespace: solar-dev
  generation: 2
  deletionTimestamp: "2026-03-02T09:30:00Z"
  finalizers:
    - controller.projectcapsule.dev/finalize
spec:
  limit: "10"
  options: {}
  sources:
    - apiVersion: v1
      kind: Service
      op: count
