apiVersion: v1
kind: Namespace
metadata:
  name: solar-dev
  labels:
    capsule.clastix.io/tenant: solar
    projectcapsule.dev/cordoned: "true"
spec:
  finalizers:
    - kubernetes
