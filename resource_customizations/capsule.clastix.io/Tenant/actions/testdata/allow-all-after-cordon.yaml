apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  annotations:
    capstan.dev/cordon: held
  generation: 2
  name: solar
spec:
  cordoned: true
  networkPolicies:
    items:
      - egress:
          - prunedByTheAPIServer: true
        ingress:
          - prunedByTheAPIServer: true
        podSelector: {}
        policyTypes:
          - Ingress
          - Egress
  owners:
    - kind: User
      name: solar-owner
