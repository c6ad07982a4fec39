# Lua has only floating point, which cannot hold this number.
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
spec:
  owners:
    - kind: User
      name: solar-owner
  data:
    costCentre: 9007199254740993
