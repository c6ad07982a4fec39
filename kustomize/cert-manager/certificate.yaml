apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capstan
  namespace: capstan-system
spec:
  selfSigned: {}
---
# The operator reads the Secret and sets the webhooks' CA bundles, so nothing is mounted or injected. The issuer
# must write ca.crt.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capstan-webhook
  namespace: capstan-system
spec:
  secretName: capstan-webhook-tls
  commonName: capstan-webhook
  # If the operator starts first, its own certificate has only the first DNS name. The second makes cert-manager
  # reissue the certificate immediately.
  dnsNames: [capstan-webhook.capstan-system.svc, capstan-webhook.capstan-system]
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
  issuerRef: {kind: Issuer, name: capstan}
