apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: speech
spec:
  owners:
    - {kind: Group, name: speech-team}
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech-training
  labels:
    capsule.clastix.io/tenant: speech
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: vision
spec:
  owners:
    - {kind: Group, name: vision-team}
---
apiVersion: v1
kind: Namespace
metadata:
  name: vision-training
  labels:
    capsule.clastix.io/tenant: vision
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
