-- getString returns the string or number at a path as a string, or "".
local function getString(...)
  local value = getField(...)
  return (type(value) == "string" or type(value) == "number") and tostring(value) or ""
end
