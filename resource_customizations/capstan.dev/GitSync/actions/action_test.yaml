discoveryTests:
  - inputPath: ../testdata/ready.yaml
    result:
      - name: reconcile
        iconClass: fa fa-fw fa-rotate
        displayName: Reconcile
      - name: resume
        disabled: true
        iconClass: fa fa-fw fa-play
        displayName: Resume
      - name: suspend
        iconClass: fa fa-fw fa-pause
        displayName: Suspend
  - inputPath: ../testdata/suspended.yaml
    result:
      - name: reconcile
        disabled: true
        iconClass: fa fa-fw fa-rotate
        displayName: Reconcile
      - name: resume
        iconClass: fa fa-fw fa-play
        displayName: Resume
      - name: suspend
        disabled: true
        iconClass: fa fa-fw fa-pause
        displayName: Suspend
actionTests:
  - action: suspend
    inputPath: ../testdata/no-status.yaml
    expectedOutputPath: testdata/no-status-after-suspend.yaml
  - action: suspend
    inputPath: ../testdata/suspended.yaml
    expectedErrorMessage: 'cannot suspend GitSync apps: it is suspended'
  - action: resume
    inputPath: ../testdata/suspended.yaml
    expectedOutputPath: testdata/suspended-after-resume.yaml
  - action: resume
    inputPath: ../testdata/ready.yaml
    expectedErrorMessage: 'cannot resume GitSync apps: it is not suspended'
  - action: reconcile
    inputPath: ../testdata/no-status.yaml
    now: "2026-03-02T10:00:00Z"
    expectedOutputPath: testdata/no-status-after-reconcile.yaml
  - action: reconcile
    inputPath: ../testdata/suspended.yaml
    expectedErrorMessage: 'cannot reconcile GitSync apps: it is suspended'
