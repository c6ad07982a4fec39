--> capstan.dev/GitSync/actions/reconcile/action.lua

local os = require("os")

denyIf(suspendDenial, "reconcile")
setField({ "metadata", "annotations", "reconcile.projectcapsule.dev/requestedAt" }, os.date("!%Y-%m-%dT%XZ"))
return obj
