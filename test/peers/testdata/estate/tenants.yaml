apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata: {name: auditors, labels: {audits: solar}}
spec: {kind: Group, name: auditors, clusterRoles: [view]}
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: solar, labels: {baseline: standard}}
spec:
  owners:
    - {kind: User, name: solar-owner}
    - {kind: ServiceAccount, name: "system:serviceaccount:solar-dev:default"}
  additionalRoleBindings:
    - clusterRoleName: view
      subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: solar-readers}]
  permissions:
    matchOwners: [{matchLabels: {audits: solar}}]
  namespaceOptions:
    quota: 3
    additionalMetadataList:
      - labels: {cost-centre: energy}
        annotations: {contact: solar-team}
  networkPolicies:
    items: [{podSelector: {}, policyTypes: [Ingress]}]
  limitRanges:
    items: [{limits: [{type: Container, defaultRequest: {cpu: 10m}}]}]
  resourceQuotas:
    scope: Tenant
    items: [{hard: {services: "2"}}]
  rules:
    - enforce:
        action: allow
        workloads: {registries: [{exp: '^registry\.k8s\.io/'}]}
      quota: [{name: pods, hard: {pods: "10"}}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata: {name: wind}
spec:
  owners: [{kind: User, name: wind-owner}]
