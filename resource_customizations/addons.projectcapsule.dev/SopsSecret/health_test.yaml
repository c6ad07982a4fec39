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
      message: 2 Secrets decrypted
  - inputPath: testdata/failed.yaml
    healthStatus:
      status: Degraded
      message: the providers could not be listed
  - inputPath: testdata/ready-outdated.yaml
    healthStatus:
      status: Progressing
      message: Waiting for the operator to see generation 2
  - inputPath: testdata/secret-failed.yaml
    healthStatus:
      status: Degraded
      message: 'A Secret could not be written; Secret solar-dev/registry: no key decrypts it'
  - inputPath: testdata/not-decrypted.yaml
    healthStatus:
      status: Degraded
      message: '0 of 2 Secrets decrypted: check that the object is encrypted and that a SopsProvider selects it'
  - inputPath: testdata/before-0.10-ready.yaml
    healthStatus:
      status: Healthy
      message: 2 Secrets decrypted
  - inputPath: testdata/before-0.10-not-ready.yaml
    healthStatus:
      status: Degraded
      message: no key decrypts it
