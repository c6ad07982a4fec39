resources:
  - capsule.clastix.io_capsuleconfigurations.yaml
  - capsule.clastix.io_globaltenantresources.yaml
  - capsule.clastix.io_resourcepoolclaims.yaml
  - capsule.clastix.io_resourcepools.yaml
  - capsule.clastix.io_rulestatuses.yaml
  - capsule.clastix.io_tenantowners.yaml
  - capsule.clastix.io_tenantresources.yaml
  - capsule.clastix.io_tenants.yaml
