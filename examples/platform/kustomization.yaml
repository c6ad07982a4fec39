# There are no sync waves here, on purpose. A cordoned Tenant is Suspended, and
# Argo CD would wait behind it for ever, even with the commit that uncordons it.
# These objects may be applied in any order.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pool.yaml
  - operators.yaml
  - baseline.yaml
  - teams/analytics.yaml
  - teams/payments.yaml
  - teams/search.yaml
