apiVersion: v1
kind: Namespace
metadata:
  name: baseline
---
apiVersion: v1
kind: ConfigMap
metadata: {name: endpoints, namespace: baseline}
data: {collector: "http://collector.example.com"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: replicator, namespace: baseline}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: baseline-replicator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: ServiceAccount, name: replicator, namespace: baseline}]
---
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: baseline
spec:
  serviceAccount: {name: replicator, namespace: baseline}
  tenantSelector:
    matchLabels: {baseline: standard}
  resources:
    - namespacedItems:
        - {apiVersion: v1, kind: ConfigMap, namespace: baseline, name: endpoints}
      generators:
        - template: |
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: generated}
            data: {random: "{{ randAlphaNum 16 }}"}
