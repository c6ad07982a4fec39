-- setField sets the value at path in obj, and creates missing parent maps.
local function setField(path, value)
  local parent = obj
  for i = 1, #path - 1 do
    local child = getTable(parent, path[i])
    local isList = #child > 0
    parent[path[i]] = isList and {} or child
    parent = parent[path[i]]
  end
  parent[path[#path]] = value
end
