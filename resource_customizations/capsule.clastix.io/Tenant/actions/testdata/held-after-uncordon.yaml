apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  annotations:
    capstan.dev/cordon: lifted
  generation: 2
  name: solar
spec:
  cordoned: false
  owners:
    - kind: User
      name: solar-owner
