--> capsule.clastix.io/GlobalResourceQuota/health.lua

-- An exhausted quota works as intended, so usage does not affect the status.
return computeHealth({
  getHealthyMessage = function()
    local used = formatUsage(getField(obj, "status", "total"))
    return formatCount(getNumber(obj, "status", "namespaceCount"), "namespace") .. (used ~= "" and ": " .. used or "")
  end,
})
