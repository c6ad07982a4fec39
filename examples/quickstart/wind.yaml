# A claim that no workload uses yet is Healthy.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: wind
spec:
  owners:
    - kind: User
      name: wind-owner
  namespaceOptions:
    quota: 3
---
apiVersion: v1
kind: Namespace
metadata:
  name: wind-dev
  labels:
    capsule.clastix.io/tenant: wind
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: batch
  namespace: wind-dev
spec:
  pool: shared
  claim:
    requests.cpu: "2"
    requests.memory: 4Gi
