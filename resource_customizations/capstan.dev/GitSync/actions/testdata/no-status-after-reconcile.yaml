apiVersion: capstan.dev/v1alpha1
kind: GitSync
metadata:
  name: apps
  namespace: solar-dev
  generation: 1
  annotations:
    reconcile.projectcapsule.dev/requestedAt: "2026-03-02T10:00:00Z"
spec:
  repo: https://git.example.com/solar/apps.git
  serviceAccountName: deployer
