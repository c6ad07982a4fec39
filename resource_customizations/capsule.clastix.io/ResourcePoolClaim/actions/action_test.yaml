discoveryTests:
  - inputPath: ../testdata/unused.yaml
    result:
      - name: release
        iconClass: fa fa-fw fa-link-slash
        displayName: Release
  - inputPath: ../testdata/in-use.yaml
    result:
      - name: release
        disabled: true
        iconClass: fa fa-fw fa-link-slash
        displayName: Release
  - inputPath: ../testdata/pool-exhausted.yaml
    result:
      - name: release
        disabled: true
        iconClass: fa fa-fw fa-link-slash
        displayName: Release
  - inputPath: ../testdata/no-status.yaml
    result:
      - name: release
        disabled: true
        iconClass: fa fa-fw fa-link-slash
        displayName: Release
actionTests:
  - action: release
    inputPath: ../testdata/unused.yaml
    expectedOutputPath: testdata/unused-after-release.yaml
  - action: release
    inputPath: ../testdata/in-use.yaml
    expectedErrorMessage: 'cannot release ResourcePoolClaim ci: workloads use it; scale them down first'
  - action: release
    inputPath: ../testdata/pool-exhausted.yaml
    expectedErrorMessage: 'cannot release ResourcePoolClaim ci: it has not been granted'
  - action: release
    inputPath: ../testdata/no-status.yaml
    expectedErrorMessage: 'cannot release ResourcePoolClaim ci: it has not been granted'
  - action: release
    inputPath: testdata/releasing.yaml
    expectedErrorMessage: 'cannot release ResourcePoolClaim ci: its release is already under way'
