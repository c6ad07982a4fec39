--> capsule.clastix.io/TenantOwner/health.lua

return computeHealth({
  getHealthyMessage = function()
    return "Owner of " .. formatCount(#getTable(obj, "status", "tenants"), "tenant")
  end,
})
