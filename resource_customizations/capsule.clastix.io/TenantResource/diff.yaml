knownTypeFields:
  - { field: spec.resyncPeriod, type: meta/v1/Duration }
ignoreDifferences:
  # The operator removes this annotation when it has acted on it.
  jsonPointers:
    - /metadata/annotations/reconcile.projectcapsule.dev~1requestedAt
  # With server-side apply, Argo CD does not predict the defaults inside a list.
  jqPathExpressions:
    - .spec.resources[]?.context.resources[]?.optional | select(. == true)
    - .spec.resources[]?.generators[]?.missingKey | select(. == "zero")
    - .spec.resources[]?.namespacedItems[]?.optional | select(. == true)
