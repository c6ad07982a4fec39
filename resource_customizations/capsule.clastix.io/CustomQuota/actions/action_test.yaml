discoveryTests:
  - inputPath: ../testdata/no-status.yaml
    result:
      - name: reconcile
        iconClass: fa fa-fw fa-rotate
        displayName: Reconcile
  - inputPath: testdata/deleting.yaml
    result:
      - name: reconcile
        disabled: true
        iconClass: fa fa-fw fa-rotate
        displayName: Reconcile
actionTests:
  - action: reconcile
    inputPath: ../testdata/no-status.yaml
    now: "2026-03-02T10:00:00Z"
    expectedOutputPath: testdata/no-status-after-reconcile.yaml
  - action: reconcile
    inputPath: testdata/empty-selector.yaml
    now: "2026-03-02T10:00:00Z"
    expectedOutputPath: testdata/empty-selector-after-reconcile.yaml
  - action: reconcile
    inputPath: testdata/deleting.yaml
    expectedErrorMessage: 'cannot reconcile CustomQuota services: it is being deleted'
