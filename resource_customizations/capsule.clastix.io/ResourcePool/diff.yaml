# Capsule rewrites quantities in their canonical form, such as 2 for 2000m.
knownTypeFields:
  - { field: spec.quota.hard, type: core/v1/ResourceList }
  - { field: spec.defaults, type: core/v1/ResourceList }
