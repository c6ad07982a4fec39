knownTypeFields:
  - { field: spec.quota.hard, type: core/v1/ResourceList }
