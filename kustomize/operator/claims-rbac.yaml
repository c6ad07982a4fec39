# Allows namespace administrators, such as tenant owners, to claim from the pools that select the namespace. To
# manage claims only through Git, omit this role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-claims-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [capsule.clastix.io]
    resources: [resourcepoolclaims]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-claims-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [capsule.clastix.io]
    resources: [resourcepoolclaims]
    verbs: [get, list, watch]
