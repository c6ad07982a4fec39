apiVersion: v1
kind: ConfigMap
metadata: {name: removed-later, namespace: baseline}
data: {key: value}
