# An example of a role that may cordon and uncordon, and change nothing else.
# To assign it, add to your own policy: g, YOUR-GROUP, role:capstan-oncall
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-rbac-cm.yaml
    target:
      kind: ConfigMap
      name: argocd-rbac-cm
