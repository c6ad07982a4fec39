apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: capstan
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: platform
  source:
    repoURL: https://git.example.com/capstan.git
    targetRevision: main
    path: examples/app-of-apps/capstan
  destination: {server: https://kubernetes.default.svc, namespace: capstan-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true]
