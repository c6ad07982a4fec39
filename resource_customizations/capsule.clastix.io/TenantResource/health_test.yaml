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
      message: 3 objects replicated
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: generator 1 of block 1 is not valid YAML at line 4
  - inputPath: testdata/items-failed.yaml
    healthStatus:
      status: Degraded
      message: '2 objects could not be applied; ConfigMap solar-dev/settings (and 1 more): the account may not create ConfigMaps'
  - inputPath: testdata/waiting-for-dependency.yaml
    healthStatus:
      status: Progressing
      message: Waiting for dependency "base"
  - inputPath: testdata/cordoned.yaml
    healthStatus:
      status: Suspended
      message: 'Cordoned: nothing is applied or pruned'
  - inputPath: testdata/cordon-not-seen.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 3
  - inputPath: testdata/capsule-cordoned.yaml
    healthStatus:
      status: Suspended
      message: 'Cordoned: nothing is applied or pruned'
  - inputPath: testdata/capsule-0.13-resync.yaml
    healthStatus:
      status: Progressing
      message: A pass has begun
