apiVersion: v1
kind: Namespace
metadata:
  name: capstan-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
