tests:
  - inputPath: testdata/no-status.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator
  - inputPath: testdata/outdated.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 3
  - inputPath: testdata/ready.yaml
    healthStatus:
      status: Healthy
      message: 3 of 10 used
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: source 1 names a kind that the cluster does not serve
  - inputPath: testdata/capsule-over-limit.yaml
    healthStatus:
      status: Healthy
      message: 12 of 10 used
