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
    used:
      requests.cpu: "5"
      requests.memory: 8Gi
    available:
      requests.cpu: "5"
      requests.memory: 24Gi
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: the ResourceQuota in solar-dev could not be written
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
