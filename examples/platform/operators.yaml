# One group that can look into every tenant whose matchOwners selects it.
apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata:
  name: platform-oncall
  labels:
    example.com/oncall: platform
spec:
  kind: Group
  name: platform-oncall
  clusterRoles: [view]
