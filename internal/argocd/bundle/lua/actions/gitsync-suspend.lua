--> capstan.dev/GitSync/actions/suspend/action.lua

denyIf(suspendDenial, "suspend")
setField({ "spec", "suspend" }, true)
return obj
