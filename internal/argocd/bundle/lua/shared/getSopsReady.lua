-- getSopsReady returns the Ready condition. Before 0.10 the SOPS Operator wrote status.condition, of type Ready or
-- NotReady.
local function getSopsReady()
  local ready = getCondition("Ready")
  local legacy = getTable(obj, "status", "condition")
  return ready.status and ready or {
    status = legacy.type == "NotReady" and "False" or legacy.type == "Ready" and legacy.status or nil,
    message = legacy.message,
    observedGeneration = legacy.observedGeneration or generation,
  }
end
