# Only the keys that we add. The rest of both ConfigMaps belongs to whatever
# installed Argo CD, so they are never deleted from here.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
data:
  application.sync.impersonation.enabled: "true"
  # Argo CD has no health check for an Application, so its waves would not wait.
  resource.customizations.health.argoproj.io_Application: |
    local status = obj.status or {}
    if status.health == nil or status.sync == nil or status.sync.status ~= "Synced" then
      return { status = "Progressing", message = "Not synced yet" }
    end
    return { status = status.health.status, message = status.health.message }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-rbac-cm
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
data:
  policy.teams.csv: |
    g, platform-oncall, role:capstan-oncall
