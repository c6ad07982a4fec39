apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 1
spec:
  owners:
    - kind: User
      name: solar-owner
