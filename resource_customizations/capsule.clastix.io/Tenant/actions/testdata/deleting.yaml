apiVersion: capsule.clastix.io/v1beta2
kind: Tenant
metadata:
  name: solar
  generation: 2
  deletionTimestamp: "2026-03-02T09:30:00Z"
  finalizers:
    - controller.projectcapsule.dev/finalize
spec:
  owners:
    - kind: User
      name: solar-owner
