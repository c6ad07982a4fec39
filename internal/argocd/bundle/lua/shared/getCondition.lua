-- getCondition returns the condition of type name in status (default: obj.status), or {}.
local function getCondition(name, status)
  for _, candidate in ipairs(getTable(status or obj.status, "conditions")) do
    if getField(candidate, "type") == name then
      return candidate
    end
  end
  return {}
end
