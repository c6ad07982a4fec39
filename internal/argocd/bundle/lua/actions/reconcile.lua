--> capsule.clastix.io/TenantResource/actions/reconcile/action.lua
--> capsule.clastix.io/GlobalTenantResource/actions/reconcile/action.lua
--> capsule.clastix.io/CustomQuota/actions/reconcile/action.lua
--> capsule.clastix.io/GlobalCustomQuota/actions/reconcile/action.lua

local os = require("os")

denyIf(reconcileDenial or preserveFields(), "reconcile")
setField({ "metadata", "annotations", "reconcile.projectcapsule.dev/requestedAt" }, os.date("!%Y-%m-%dT%XZ"))
return obj
