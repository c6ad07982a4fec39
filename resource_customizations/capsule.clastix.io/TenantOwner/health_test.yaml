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
      message: Owner of 1 tenant
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: the tenants could not be listed
  - inputPath: testdata/capsule-no-tenants.yaml
    healthStatus:
      status: Healthy
      message: Owner of 0 tenants
