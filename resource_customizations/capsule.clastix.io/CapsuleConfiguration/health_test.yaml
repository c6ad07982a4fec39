tests:
  - inputPath: testdata/no-status.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator, which reports only on the configuration that it is set to use
  - inputPath: testdata/outdated.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 3
  - inputPath: testdata/ready.yaml
    healthStatus:
      status: Healthy
      message: Ready
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: the ClusterRoleBinding for namespace creation could not be written
