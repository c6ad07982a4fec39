# Under Capsule's operator a sync can lift the cordon and leave the annotation.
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
  cordoned: false
