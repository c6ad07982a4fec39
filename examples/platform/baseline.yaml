# What every team's namespace gets: a copy of the platform's settings, and a
# NetworkPolicy that admits only the team's own traffic.
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: baseline
spec:
  serviceAccount: {name: replicator, namespace: platform-baseline}
  tenantSelector:
    matchLabels:
      example.com/baseline: standard
  resources:
    - namespacedItems:
        - {apiVersion: v1, kind: ConfigMap, namespace: platform-baseline, name: platform-endpoints}
      rawItems:
        - apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: same-tenant
          spec:
            podSelector: {}
            policyTypes: [Ingress]
            ingress:
              - from:
                  - namespaceSelector:
                      matchLabels:
                        capsule.clastix.io/tenant: "{{ tenant.name }}"
---
apiVersion: v1
kind: Namespace
metadata:
  name: platform-baseline
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: platform-endpoints
  namespace: platform-baseline
data:
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector.observability:4317
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: replicator
  namespace: platform-baseline
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: platform-replicator
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: platform-replicator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: platform-replicator}
subjects:
  - {kind: ServiceAccount, name: replicator, namespace: platform-baseline}
