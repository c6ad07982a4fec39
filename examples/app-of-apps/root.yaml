# The only file that is applied by hand. The root Application creates all in apps/.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: platform
  namespace: argocd
spec:
  description: Capstan, the tenants, and the teams' projects. For the platform team alone.
  sourceRepos: [https://git.example.com/capstan.git]
  destinations:
    - {server: https://kubernetes.default.svc, namespace: "*"}
  clusterResourceWhitelist:
    - {group: "*", kind: "*"}
  # With impersonation on, every project must name an account. This one is an
  # administrator in Capstan's shipped configuration.
  destinationServiceAccounts:
    - server: https://kubernetes.default.svc
      namespace: "*"
      defaultServiceAccount: argocd:argocd-application-controller
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: argocd
spec:
  project: platform
  source:
    repoURL: https://git.example.com/capstan.git
    targetRevision: main
    path: examples/app-of-apps/apps
  destination: {server: https://kubernetes.default.svc, namespace: argocd}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # This merges our keys into Argo CD's own ConfigMaps.
    syncOptions: [ServerSideApply=true]
