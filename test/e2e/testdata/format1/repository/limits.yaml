apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: shared
spec:
  selectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}]
  quota:
    hard: {requests.cpu: "4"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {name: web, namespace: solar-prod}
spec:
  pool: shared
  claim: {requests.cpu: "3"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {name: ci, namespace: solar-dev}
spec:
  pool: shared
  claim: {requests.cpu: "1"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata:
  name: energy
spec:
  namespaceSelectors: [{matchLabels: {cost-center: energy}}]
  quota:
    hard: {requests.cpu: "10"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata: {name: cpu, namespace: solar-prod}
spec:
  limit: "5"
  sources:
    - {apiVersion: v1, kind: Pod, op: add, path: ".spec.containers[*].resources.requests.cpu"}
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalCustomQuota
metadata:
  name: pods
spec:
  limit: "50"
  namespaceSelectors: [{matchLabels: {cost-center: energy}}]
  sources:
    - {apiVersion: v1, kind: Pod, op: count}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: solar-prod}
spec:
  automountServiceAccountToken: false
  containers:
    - name: web
      image: registry.example.com/web:1
      resources:
        requests: {cpu: "2"}
