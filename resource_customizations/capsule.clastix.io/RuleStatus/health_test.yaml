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
      message: Ready
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: rule 1 has a bad expression
  - inputPath: testdata/capsule-0.13-routine-pass.yaml
    healthStatus:
      status: Progressing
      message: A pass has begun
  - inputPath: testdata/capsule-ready.yaml
    healthStatus:
      status: Healthy
      message: Ready
