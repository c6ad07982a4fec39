apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata:
  name: solar
  generation: 1
spec:
  namespaceSelectors:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  quota:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
