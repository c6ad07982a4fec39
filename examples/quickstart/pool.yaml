# One budget for both tenants. A namespace gets none of it until it claims some.
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: shared
spec:
  selectors:
    - matchExpressions:
        - key: capsule.clastix.io/tenant
          operator: In
          values: [solar, wind]
  quota:
    hard:
      requests.cpu: "10"
      requests.memory: 32Gi
