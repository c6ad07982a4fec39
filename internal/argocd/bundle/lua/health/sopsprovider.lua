--> addons.projectcapsule.dev/SopsProvider/health.lua

return computeHealth({
  ready = getSopsReady(),
  getFailureMessage = function(ready)
    local key = formatSopsFailure("providers")
    return key and getMessage(ready, "Not ready") .. "; key " .. key
  end,
  getHealthyMessage = function()
    return formatCount(#getTable(obj, "status", "providers"), "key") .. " loaded"
  end,
})
