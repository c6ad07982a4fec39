--> capsule.clastix.io/ResourcePoolClaim/actions/release/action.lua

denyIf(releaseDenial or preserveFields(), "release")
setField({ "metadata", "annotations", "projectcapsule.dev/release" }, "true")
return obj
