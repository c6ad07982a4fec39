-- preserveFields prepares obj for Argo CD's conversion from Lua, which turns [{}] into [[]] and rounds integers from 2^53.
-- It adds a key that the API server prunes to each empty element. If a value would still be corrupted, it returns a
-- denial.
local function preserveFields()
  local corruptedPath -- the first such path, in sorted order
  local function walk(value, path, schemaless)
    for key, child in pairs(getTable(value)) do
      local isElement = type(key) == "number"
      local childPath = isElement and path .. "[" .. key - 1 .. "]" or path .. (path == "" and "" or ".") .. key
      local isEmpty = isElement and type(child) == "table" and next(child) == nil
      local isOutOfRange = type(child) == "number" and (child >= 2 ^ 53 or child <= -2 ^ 53)
      corruptedPath = (isEmpty and schemaless or isOutOfRange) and (not corruptedPath or childPath < corruptedPath) and childPath or corruptedPath
      walk(child, childPath, schemaless or key == "rawItems" or childPath == "spec.data")
      value[key] = isEmpty and { prunedByTheAPIServer = true } or child
    end
  end
  walk(obj, "", false)
  return corruptedPath and "Argo CD would corrupt " .. corruptedPath .. " on the way; make the change with kubectl or in Git"
end
