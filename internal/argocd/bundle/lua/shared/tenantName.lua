-- tenantName is "" for a namespace that belongs to no tenant.
local tenantName = getString(obj, "metadata", "labels", "capsule.clastix.io/tenant")
