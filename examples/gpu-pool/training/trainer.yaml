apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
  namespace: vision-training
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  replicas: 3
  # A rolling update would need more GPUs than the claim has.
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app: trainer
  template:
    metadata:
      labels:
        app: trainer
    spec:
      containers:
        - name: trainer
          image: registry.k8s.io/pause:3.10
          resources:
            limits:
              nvidia.com/gpu: 2
