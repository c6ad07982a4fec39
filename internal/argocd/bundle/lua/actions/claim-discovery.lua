--> capsule.clastix.io/ResourcePoolClaim/actions/discovery.lua

return { release = newMenuEntry("Release", "fa-link-slash", releaseDenial) }
