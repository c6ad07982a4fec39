# While the pool lacks six GPUs, this is Suspended and the trainer's wave waits.
# Once granted it is Healthy, although nothing uses it yet.
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePoolClaim
metadata:
  name: trainer
  namespace: vision-training
spec:
  pool: gpus
  claim:
    requests.nvidia.com/gpu: "6"
