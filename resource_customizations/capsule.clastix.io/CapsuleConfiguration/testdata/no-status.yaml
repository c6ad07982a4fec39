apiVersion: capsule.clastix.io/v1beta2
kind: CapsuleConfiguration
metadata:
  name: default
  generation: 1
spec:
  cacheInvalidation: 24h
  enableTLSReconciler: true
  rbac: {}
  users:
    - kind: Group
      name: projectcapsule.dev
