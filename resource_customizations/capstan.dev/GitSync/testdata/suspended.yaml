apiVersion: capstan.dev/v1alpha1
kind: GitSync
metadata:
  name: apps
  namespace: solar-dev
  generation: 3
spec:
  repo: https://git.example.com/solar/apps.git
  serviceAccountName: deployer
  suspend: true
status:
  observedGeneration: 3
  revision: 3f2a9c1d5e7b8a6f4c0d1e2f3a4b5c6d7e8f9a0b
  objects: 12
  conditions:
    - type: Ready
      status: "Unknown"
      reason: Suspended
      message: "Nothing is fetched, applied or healed"
      observedGeneration: 3
      lastTransitionTime: "2026-03-02T09:00:00Z"
