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
      message: '2 namespaces: requests.cpu 5/10, requests.memory 8Gi/32Gi'
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: the ResourceQuota in solar-dev could not be written
  - inputPath: testdata/capsule-0.14-initialising.yaml
    healthStatus:
      status: Progressing
      message: Usage is not known yet in 1 namespace
  - inputPath: testdata/capsule-0.14-used-up.yaml
    healthStatus:
      status: Healthy
      message: '2 namespaces: requests.cpu 10/10, requests.memory 8Gi/32Gi'
