tests:
  - inputPath: testdata/no-status.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the controller
  - inputPath: testdata/outdated.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 3
  - inputPath: testdata/waiting.yaml
    healthStatus:
      status: Progressing
      message: 'waiting for Deployment/solar-dev/web (web.yaml:1): Progressing'
  - inputPath: testdata/ready.yaml
    healthStatus:
      status: Healthy
      message: Synced 3f2a9c1, 12 objects
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: 'web.yaml:7: duplicate key "name", first set on line 4 ...'
  - inputPath: testdata/suspended.yaml
    healthStatus:
      status: Suspended
      message: 'Suspended: nothing is fetched, applied or healed'
