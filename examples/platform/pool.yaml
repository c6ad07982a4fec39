# The capacity that all teams share. Each namespace gets enough for a small Pod,
# and claims the rest.
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: general
spec:
  selectors:
    - matchExpressions:
        - key: capsule.clastix.io/tenant
          operator: In
          values: [analytics, payments, search]
  quota:
    hard:
      requests.cpu: "64"
      requests.memory: 256Gi
  defaults:
    requests.cpu: 200m
    requests.memory: 256Mi
