knownTypeFields:
  - { field: spec.claim, type: core/v1/ResourceList }
ignoreDifferences:
  jqPathExpressions:
    # An empty name asks the operator to choose a pool and write its name here.
    - .spec.pool | select(. == "")
