# Argo CD would turn the allow-all rules, [{}], into [[]].
apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
spec:
  owners:
    - kind: User
      name: solar-owner
  networkPolicies:
    items:
      - podSelector: {}
        policyTypes:
          - Ingress
          - Egress
        ingress:
          - {}
        egress:
          - {}
