# Before 0.10 there is a single condition.
apiVersion: addons.projectcapsule.dev/v1alpha1
kind: SopsSecret
metadata:
  name: credentials
  namespace: solar-dev
  generation: 2
spec:
  secrets:
    - name: database
      stringData:
        password: ENC[placeholder]
    - name: registry
      stringData:
        password: ENC[placeholder]
sops:
  lastmodified: "2026-03-02T09:30:00Z"
  mac: ENC[placeholder]
  version: 3.10.2
status:
  size: 2
  secrets:
    - name: database
      namespace: solar-dev
      condition:
        type: Ready
        status: "True"
        reason: Succeeded
        message: Reconciled
        lastTransitionTime: "2026-03-02T09:30:00Z"
    - name: registry
      namespace: solar-dev
      condition:
        type: Ready
        status: "True"
        reason: Succeeded
        message: Reconciled
        lastTransitionTime: "2026-03-02T09:30:00Z"
  condition:
    type: Ready
    status: "True"
    reason: Succeeded
    message: Reconciled
    lastTransitionTime: "2026-03-02T09:30:00Z"
