# Nothing is pruned from a raw item, so [[]] or a placeholder would be stored.
apiVersion: capsule.clastix.io/v1beta2
kind: GlobalTenantResource
metadata:
  name: settings
  generation: 2
spec:
  resyncPeriod: 60s
  settings: {}
  resources:
    - rawItems:
        - apiVersion: networking.k8s.io/v1
          kind: NetworkPolicy
          metadata:
            name: allow-all
          spec:
            podSelector: {}
            ingress:
              - {}
