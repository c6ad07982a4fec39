# The objects existed before the quota, which now denies more.
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata:
  name: services
  namespace: solar-dev
  generation: 2
spec:
  limit: "10"
  options: {}
  sources:
    - apiVersion: v1
      kind: Service
      op: count
status:
  observedGeneration: 2
  usage:
    used: "12"
    available: "0"
  targets:
    - group: ""
      version: v1
      kind: Service
      op: count
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
