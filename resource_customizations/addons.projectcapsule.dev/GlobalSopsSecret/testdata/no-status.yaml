apiVersion: addons.projectcapsule.dev/v1alpha1
kind: GlobalSopsSecret
metadata:
  name: credentials
  generation: 1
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
