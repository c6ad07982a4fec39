-- getTable returns the table at a path, or {}.
local function getTable(...)
  local value = getField(...)
  return type(value) == "table" and value or {}
end
