-- getField returns the value at a path of keys, or nil if a parent is not a table.
local function getField(value, key, ...)
  if key == nil then
    return value
  end
  return getField((type(value) == "table" and value or {})[key], ...)
end
