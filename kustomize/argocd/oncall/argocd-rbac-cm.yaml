apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-rbac-cm
data:
  # Argo CD joins every policy.*.csv key to policy.csv. The last column is
  # project/application: narrow it to those that hold your tenants.
  policy.capstan-oncall.csv: |
    p, role:capstan-oncall, applications, get, */*, allow
    p, role:capstan-oncall, applications, action/capsule.clastix.io/*/cordon, */*, allow
    p, role:capstan-oncall, applications, action/capsule.clastix.io/*/uncordon, */*, allow
    p, role:capstan-oncall, applications, action//Namespace/cordon, */*, allow
    p, role:capstan-oncall, applications, action//Namespace/uncordon, */*, allow
