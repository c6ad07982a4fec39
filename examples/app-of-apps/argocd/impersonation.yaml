# Argo CD's server runs an action as the project's account too, but its stock
# role does not let it impersonate one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argocd-server-impersonation
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [argocd-application-controller, deployer]
    verbs: [impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: argocd-server-impersonation
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argocd-server-impersonation}
subjects:
  - {kind: ServiceAccount, name: argocd-server, namespace: argocd}
