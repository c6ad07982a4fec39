apiVersion: capstan.dev/v1alpha1
kind: GitSync
metadata:
  name: apps
  namespace: solar-dev
  generation: 2
spec:
  repo: https://git.example.com/solar/apps.git
  serviceAccountName: deployer
status:
  observedGeneration: 2
  revision: 3f2a9c1d5e7b8a6f4c0d1e2f3a4b5c6d7e8f9a0b
  objects: 12
  conditions:
    - type: Ready
      status: "Unknown"
      reason: Reconciling
      message: "waiting for Deployment/solar-dev/web (web.yaml:1): Progressing"
      observedGeneration: 2
      lastTransitionTime: "2026-03-02T09:00:00Z"
