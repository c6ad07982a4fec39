--> capstan.dev/GitSync/health.lua

return computeHealth({
  waitingMessage = "Waiting for the controller",
  getOverride = function()
    return getField(obj, "spec", "suspend") == true
      and newHealth("Suspended", "Suspended: nothing is fetched, applied or healed")
  end,
  getHealthyMessage = function()
    return getMessage(getCondition("Ready"), "Synced") .. ", " .. formatCount(getNumber(obj, "status", "objects"), "object")
  end,
})
