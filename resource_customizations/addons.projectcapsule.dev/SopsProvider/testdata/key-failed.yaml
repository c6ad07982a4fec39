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
  size: 2
  providers:
    - name: age-key
      namespace: solar-dev
      condition:
        type: Ready
        status: "True"
        reason: Succeeded
        message: Reconciled
        lastTransitionTime: "2026-03-02T09:30:00Z"
    - name: pgp-key
      namespace: solar-dev
      condition:
        type: Ready
        status: "False"
        reason: Failed
        message: the key is malformed
        lastTransitionTime: "2026-03-02T09:30:00Z"
  conditions:
    - type: Ready
      status: "False"
      reason: Failed
      message: A key could not be loaded
      lastTransitionTime: "2026-03-02T09:30:00Z"
      observedGeneration: 2
