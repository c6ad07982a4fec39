# Capsule waits with Ready=False, which is not a failure.
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata:
  name: solar
  generation: 2
spec:
  namespaceSelectors:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  quota:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
status:
  observedGeneration: 2
  namespaceCount: 2
  total:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
  conditions:
    - type: Ready
      status: "False"
      reason: Reconciling
      message: Usage is not known yet in 1 namespace
      lastTransitionTime: "2026-03-02T09:30:00Z"
