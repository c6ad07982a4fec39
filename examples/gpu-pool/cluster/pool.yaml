# Eight GPUs for two teams. A namespace gets none until a claim is granted.
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: gpus
spec:
  selectors:
    - matchExpressions:
        - key: capsule.clastix.io/tenant
          operator: In
          values: [speech, vision]
  quota:
    hard:
      requests.nvidia.com/gpu: "8"
  config:
    # Small claims may not overtake a large one that waits, or it would never run.
    orderedQueue: true
