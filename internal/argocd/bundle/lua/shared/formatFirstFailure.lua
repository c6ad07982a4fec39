-- formatFirstFailure describes the failed item whose name sorts first, and counts the other failed items.
local function formatFirstFailure(items, getNameAndCondition)
  local first, cause
  local count = 0
  for _, item in ipairs(items) do
    local name, condition = getNameAndCondition(item)
    if getField(condition, "status") == "False" then
      count = count + 1
      if not first or name < first then
        first, cause = name, condition
      end
    end
  end
  return first and first .. (count > 1 and " (and " .. count - 1 .. " more)" or "") .. ": " .. getMessage(cause, "failed")
end
