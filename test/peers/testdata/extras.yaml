# What the cluster has beside the estate that Argo CD syncs.
apiVersion: v1
kind: ConfigMap
metadata: {name: platform-settings, namespace: default}
data: {level: info}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: team-settings, namespace: solar-dev}
data: {level: info}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: replicator, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: replicator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: replicator, namespace: default}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata: {name: baseline}
spec:
  resyncPeriod: 5s
  serviceAccount: {name: replicator, namespace: default}
  tenantSelector: {matchLabels: {baseline: standard}}
  resources:
    - namespacedItems: [{apiVersion: v1, kind: ConfigMap, namespace: default, name: platform-settings}]
      rawItems:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: whereabouts}, data: {tenant: "{{ tenant.name }}"}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: TenantResource
metadata: {name: settings, namespace: solar-dev}
spec:
  resyncPeriod: 5s
  resources:
    - namespacedItems: [{apiVersion: v1, kind: ConfigMap, namespace: solar-dev, name: team-settings}]
---
# Two Secrets are older than this quota, so it is overdrawn.
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalResourceQuota
metadata: {name: secrets}
spec:
  namespaceSelectors: [{matchLabels: {capsule.clastix.io/tenant: solar}}]
  quota: {hard: {secrets: "1"}}
---
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata: {name: accounts, namespace: solar-prod}
spec:
  limit: "1"
  sources: [{apiVersion: v1, kind: ServiceAccount, op: count}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata: {name: waiting, namespace: solar-dev}
spec: {pool: shared, claim: {requests.cpu: "6"}}
