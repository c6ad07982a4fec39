--> capstan.dev/GitSync/actions/resume/action.lua

denyIf(resumeDenial, "resume")
setField({ "spec", "suspend" }, false)
return obj
