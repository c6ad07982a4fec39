apiVersion: capsule.clastix.io/v1beta2
kind: TenantOwner
metadata:
  name: solar-admins
  generation: 1
spec:
  kind: Group
  name: solar-admins
