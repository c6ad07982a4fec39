apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: shared
  annotations: {argocd.argoproj.io/sync-wave: "2"}
spec:
  selectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}]
  quota: {hard: {requests.cpu: 10000m}}
  config: {defaultsZero: true}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: web
  namespace: solar-prod
  annotations: {argocd.argoproj.io/sync-wave: "3"}
spec: {pool: shared, claim: {requests.cpu: 5000m}}
