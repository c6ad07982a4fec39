apiVersion: capsule.clastix.io/v1beta1
kind: ProxySetting
metadata:
  name: solar
  namespace: solar-dev
  generation: 1
spec:
  subjects:
    - kind: User
      name: solar-owner
