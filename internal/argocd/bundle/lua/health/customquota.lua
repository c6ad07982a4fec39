--> capsule.clastix.io/CustomQuota/health.lua
--> capsule.clastix.io/GlobalCustomQuota/health.lua

-- An exhausted quota works as intended, so usage does not affect the status.
return computeHealth({
  getHealthyMessage = function()
    local used = getString(obj, "status", "usage", "used")
    return (used ~= "" and used or "0") .. " of " .. getString(obj, "spec", "limit") .. " used"
  end,
})
