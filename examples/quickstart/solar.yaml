# No waves are needed: these objects may be applied in any order. Under Argo CD, a
# cordoned Tenant would hold up every wave after its own. Prune=confirm keeps a
# namespace that is removed from Git until somebody agrees to delete it.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
spec:
  owners:
    - kind: User
      name: solar-owner
  namespaceOptions:
    quota: 3
---
apiVersion: v1
kind: Namespace
metadata:
  name: solar-dev
  labels:
    capsule.clastix.io/tenant: solar
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
---
apiVersion: v1
kind: Namespace
metadata:
  name: solar-prod
  labels:
    capsule.clastix.io/tenant: solar
  annotations:
    argocd.argoproj.io/sync-options: Prune=confirm
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: web
  namespace: solar-prod
spec:
  pool: shared
  claim:
    requests.cpu: "5"
    requests.memory: 8Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: solar-prod
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: registry.k8s.io/pause:3.10
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
