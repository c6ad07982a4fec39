apiVersion: addons.projectcapsule.dev/v1alpha1
kind: SopsSecret
metadata:
  name: credentials
  namespace: solar-dev
  generation: 1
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
