apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
  annotations:
    capstan.dev/cordon: held
spec:
  owners:
    - kind: User
      name: solar-owner
  cordoned: true
