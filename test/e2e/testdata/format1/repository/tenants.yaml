apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata:
  name: oncall
  labels: {role: oncall}
spec: {kind: Group, name: oncall}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  labels: {baseline: standard}
  annotations:
    quota.resources.capsule.clastix.io/deployments.apps_v1: "20"
spec:
  owners: [{kind: User, name: solar-owner}]
  permissions:
    matchOwners: [{matchLabels: {role: oncall}}]
  namespaceOptions:
    quota: 3
    additionalMetadataList: [{labels: {cost-center: energy}}]
  ingressOptions: {hostnameCollisionScope: Tenant}
  resourceQuotas:
    items: [{hard: {pods: "2"}}]
  limitRanges:
    items: [{limits: [{type: Container, defaultRequest: {cpu: 100m}}]}]
  networkPolicies:
    items: [{podSelector: {}, policyTypes: [Ingress]}]
  rules:
    - quota: [{name: services, hard: {services: "5"}}]
      enforce:
        action: allow
        metadata:
          - apiGroups: [v1]
            kinds: [Namespace]
            labels:
              tier: {managed: gold}
---
apiVersion: v1
kind: Namespace
metadata:
  name: solar-dev
  labels: {capsule.clastix.io/tenant: solar}
---
apiVersion: v1
kind: Namespace
metadata:
  name: solar-prod
  labels: {capsule.clastix.io/tenant: solar}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: wind
spec:
  owners: [{kind: User, name: wind-owner}]
  cordoned: false
---
apiVersion: v1
kind: Namespace
metadata:
  name: wind-dev
  labels: {capsule.clastix.io/tenant: wind}
