apiVersion: capsule.clastix.io/v1beta2
kind: CapsuleConfiguration
metadata:
  name: default
  generation: 3
spec:
  cacheInvalidation: 24h
  enableTLSReconciler: true
  rbac: {}
  users:
    - kind: Group
      name: projectcapsule.dev
status:
  observedGeneration: 2
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
