apiVersion: capsule.clastix.io/v1beta2
kind: CapsuleConfiguration
metadata:
  name: default
  annotations:
    argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true
spec:
  users:
    - {kind: Group, name: projectcapsule.dev}
  # Argo CD's controller applies tenants' namespaces, and its server runs the actions.
  administrators:
    - {kind: ServiceAccount, name: "system:serviceaccount:argocd:argocd-application-controller"}
    - {kind: ServiceAccount, name: "system:serviceaccount:argocd:argocd-server"}
