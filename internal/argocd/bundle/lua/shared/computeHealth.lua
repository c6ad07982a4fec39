-- computeHealth combines the rules of all kinds with these optional hooks:
--   getOverride        a health that takes precedence over Ready
--   getFailureMessage  the message for Ready=False
--   getBlocker         a health that applies unless Ready is False
--   getHealthyMessage  the message for Healthy
local function computeHealth(hooks)
  local ready = hooks.ready or getCondition("Ready")
  local function callHook(name)
    return hooks[name] and hooks[name](ready)
  end
  local hasConditions = ready.status or getField(obj, "status", "conditions", 1)
  local isCurrent = not isStale(ready)
  local hasFailed = ready.status == "False" and ready.reason ~= "Reconciling"
  -- A status without observedGeneration is known to be current only at generation 1.
  local isObserved = generation == 1 or getField(obj, "status", "observedGeneration") or ready.observedGeneration
  local unobserved = newHealth("Progressing", "Waiting for the operator to see generation " .. generation)
  local waitingMessage = hooks.waitingMessage or "Waiting for the operator"

  return isStale(obj.status) and unobserved
    or callHook("getOverride")
    or isCurrent and hasFailed and newHealth("Degraded", callHook("getFailureMessage") or getMessage(ready, "Not ready"))
    or hasConditions and callHook("getBlocker")
    or isCurrent and ready.status ~= "True" and newHealth("Progressing", getMessage(ready, waitingMessage))
    or isCurrent and isObserved and newHealth("Healthy", callHook("getHealthyMessage") or "Ready")
    or unobserved
end
