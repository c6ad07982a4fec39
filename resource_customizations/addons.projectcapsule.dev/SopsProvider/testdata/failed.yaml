apiVersion: addons.projectcapsule.dev/v1alpha1
kind: SopsProvider
metadata:
  name: solar
  generation: 2
spec:
  keys:
    - matchLabels:
        capsule.clastix.io/tenant: solar
  sops:
    - matchLabels:
        capsule.clastix.io/tenant: solar
status:
  observedGeneration: 2
  size: 1
  providers:
    - name: age-key
      namespace: solar-dev
      condition:
        type: Ready
        status: "True"
        reason: Succeeded
        message: Reconciled
        lastTransitionTime: "2026-03-02T09:30:00Z"
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: the key Secrets could not be listed
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
