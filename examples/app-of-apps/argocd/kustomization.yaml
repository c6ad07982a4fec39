apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - settings.yaml
  - impersonation.yaml
components:
  - ../../../kustomize/argocd
  - ../../../kustomize/argocd/oncall
