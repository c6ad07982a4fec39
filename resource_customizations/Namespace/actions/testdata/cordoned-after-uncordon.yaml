apiVersion: v1
kind: Namespace
metadata:
  labels:
    capsule.clastix.io/tenant: solar
  name: solar-dev
spec:
  finalizers:
    - kubernetes
