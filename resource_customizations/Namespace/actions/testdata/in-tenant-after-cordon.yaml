apiVersion: v1
kind: Namespace
metadata:
  labels:
    capsule.clastix.io/tenant: solar
    projectcapsule.dev/cordoned: "true"
  name: solar-dev
spec:
  finalizers:
    - kubernetes
