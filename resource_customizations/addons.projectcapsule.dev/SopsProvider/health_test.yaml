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
      message: 1 key loaded
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: the key Secrets could not be listed
  - inputPath: testdata/key-failed.yaml
    healthStatus:
      status: Degraded
      message: 'A key could not be loaded; key solar-dev/pgp-key: the key is malformed'
  - inputPath: testdata/ready-outdated.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 2
  - inputPath: testdata/no-keys.yaml
    healthStatus:
      status: Healthy
      message: 0 keys loaded
  - inputPath: testdata/before-0.10-ready.yaml
    healthStatus:
      status: Healthy
      message: 1 key loaded
