apiVersion: v1
kind: Namespace
metadata:
  name: solar-retired
  labels: {capsule.clastix.io/tenant: solar}
  annotations: {argocd.argoproj.io/sync-wave: "1"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: retired
  namespace: solar-dev
  annotations: {argocd.argoproj.io/sync-wave: "3"}
spec: {pool: shared, claim: {requests.cpu: "1"}}
