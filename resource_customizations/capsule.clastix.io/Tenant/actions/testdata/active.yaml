apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
spec:
  owners:
    - kind: User
      name: solar-owner
  cordoned: false
