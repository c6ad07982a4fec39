knownTypeFields:
  - { field: spec.limit, type: core/Quantity }
ignoreDifferences:
  # With server-side apply, Argo CD does not foresee the defaults inside a list.
  jqPathExpressions:
    - .spec.sources[]?.op | select(. == "add")
