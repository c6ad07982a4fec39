--> capsule.clastix.io/CustomQuota/actions/discovery.lua
--> capsule.clastix.io/GlobalCustomQuota/actions/discovery.lua

return { reconcile = newMenuEntry("Reconcile", "fa-rotate", reconcileDenial) }
