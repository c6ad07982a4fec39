# Nothing is pruned from spec.data, so a placeholder would be stored.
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
    routes:
      - host: solar.example.com
      - {}
