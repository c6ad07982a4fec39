apiVersion: capsule.clastix.io/v1beta1
kind: GlobalProxySettings
metadata:
  name: solar
  generation: 1
spec:
  rules:
    - subjects:
        - kind: Group
          name: solar-admins
