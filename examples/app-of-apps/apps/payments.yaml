# The project is a wave ahead. An Application that Argo CD sees before its project
# is not looked at again until the periodic refresh, minutes later.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: payments
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  sourceRepos: [https://git.example.com/capstan.git]
  destinations:
    - {server: https://kubernetes.default.svc, namespace: payments-*}
  # The team syncs as an owner of its tenant, so its policies and a cordon apply.
  destinationServiceAccounts:
    - server: https://kubernetes.default.svc
      namespace: payments-*
      defaultServiceAccount: payments-gitops:deployer
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: payments
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  project: payments
  source:
    repoURL: https://git.example.com/capstan.git
    targetRevision: main
    path: examples/app-of-apps/teams/payments
  destination: {server: https://kubernetes.default.svc, namespace: payments-prod}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # A sync is refused until the tenant exists, and while it is cordoned. Keep
    # trying, each time with the newest commit.
    retry:
      limit: -1
      refresh: true
      backoff: {duration: 2s, factor: 2, maxDuration: 5s}
