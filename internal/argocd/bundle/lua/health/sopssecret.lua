--> addons.projectcapsule.dev/SopsSecret/health.lua
--> addons.projectcapsule.dev/GlobalSopsSecret/health.lua

local desiredCount = #getTable(obj, "spec", "secrets")
local writtenCount = #getTable(obj, "status", "secrets")

return computeHealth({
  ready = getSopsReady(),
  getFailureMessage = function(ready)
    local secret = formatSopsFailure("secrets")
    return secret and getMessage(ready, "Not ready") .. "; Secret " .. secret
  end,
  -- If decryption fails entirely, the SOPS Operator deletes the Secrets and reports Ready.
  getBlocker = function(ready)
    return ready.status == "True" and not isStale(ready) and writtenCount < desiredCount
      and newHealth("Degraded", writtenCount .. " of " .. formatCount(desiredCount, "Secret")
        .. " decrypted: check that the object is encrypted and that a SopsProvider selects it")
  end,
  getHealthyMessage = function()
    return formatCount(writtenCount, "Secret") .. " decrypted"
  end,
})
