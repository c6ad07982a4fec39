-- The operator sets this annotation if the cordon label comes from the Tenant's spec.cordoned.
local isCordonedByTenant = getField(obj, "metadata", "annotations", "capstan.dev/cordoned-by") == "tenant"
