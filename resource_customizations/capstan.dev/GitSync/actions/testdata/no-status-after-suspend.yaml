apiVersion: capstan.dev/v1alpha1
kind: GitSync
metadata:
  name: apps
  namespace: solar-dev
  generation: 1
spec:
  repo: https://git.example.com/solar/apps.git
  serviceAccountName: deployer
  suspend: true
