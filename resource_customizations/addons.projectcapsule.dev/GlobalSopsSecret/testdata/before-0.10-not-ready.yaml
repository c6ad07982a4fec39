apiVersion: addons.projectcapsule.dev/v1alpha1
kind: GlobalSopsSecret
metadata:
  name: credentials
  generation: 2
spec:
  secrets:
    - name: database
      namespace: solar-dev
      stringData:
        password: ENC[placeholder]
    - name: registry
      namespace: solar-dev
      stringData:
        password: ENC[placeholder]
sops:
  lastmodified: "2026-03-02T09:30:00Z"
  mac: ENC[placeholder]
  version: 3.10.2
status:
  size: 0
  condition:
    type: NotReady
    status: "False"
    reason: Failed
    message: no key decrypts it
    lastTransitionTime: "2026-03-02T09:30:00Z"
