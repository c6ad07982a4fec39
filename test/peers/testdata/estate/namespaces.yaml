apiVersion: v1
kind: Namespace
metadata:
  name: solar-dev
  labels: {capsule.clastix.io/tenant: solar}
  annotations: {argocd.argoproj.io/sync-wave: "1"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: solar-prod
  labels: {capsule.clastix.io/tenant: solar}
  annotations: {argocd.argoproj.io/sync-wave: "1"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: wind-dev
  labels: {capsule.clastix.io/tenant: wind}
  annotations: {argocd.argoproj.io/sync-wave: "1"}
