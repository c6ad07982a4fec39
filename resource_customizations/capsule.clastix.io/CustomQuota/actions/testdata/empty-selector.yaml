# Argo CD would turn the match-all selector, [{}], into [[]].
apiVersion: capsule.clastix.io/v1beta2
kind: CustomQuota
metadata:
  name: services
  namespace: solar-dev
  generation: 2
spec:
  limit: "10"
  options: {}
  sources:
    - apiVersion: v1
      kind: Service
      op: count
  scopeSelectors:
    - {}
