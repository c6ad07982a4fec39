knownTypeFields:
  - { field: spec.limit, type: core/Quantity }
ignoreDifferences:
  # The operator removes this annotation when it has acted on it.
  jsonPointers:
    - /metadata/annotations/reconcile.projectcapsule.dev~1requestedAt
  # With server-side apply, Argo CD does not predict the defaults inside a list.
  jqPathExpressions:
    - .spec.sources[]?.op | select(. == "add")
