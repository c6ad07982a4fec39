apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: shared
  generation: 2
spec:
  selectors:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  quota:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
status:
  observedGeneration: 2
  claimCount: 1
  allocation:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
    used:
      requests.cpu: "5"
      requests.memory: 8Gi
    available:
      requests.cpu: "5"
      requests.memory: 24Gi
  exhaustions:
    services:
      available: "0"
      requesting: "2"
    pods:
      available: "0"
      requesting: "2"
    secrets:
      available: "0"
      requesting: "2"
    requests.cpu:
      available: "0"
      requesting: "2"
    limits.cpu:
      available: "0"
      requesting: "2"
    configmaps:
      available: "0"
      requesting: "2"
  conditions:
    - type: Ready
      status: "True"
      reason: Succeeded
      message: Reconciled
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
    - type: Exhausted
      status: "True"
      reason: PoolExhausted
      message: 1 claim does not fit
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
