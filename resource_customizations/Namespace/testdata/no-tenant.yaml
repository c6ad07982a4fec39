# The label has no effect outside a tenant.
apiVersion: v1
kind: Namespace
metadata:
  name: monitoring
  labels:
    projectcapsule.dev/cordoned: "true"
spec:
  finalizers:
    - kubernetes
