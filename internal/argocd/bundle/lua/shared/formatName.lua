-- formatName returns "namespace/name", or "name" if there is no namespace.
local function formatName(reference)
  local namespace = getString(reference, "namespace")
  return (namespace ~= "" and namespace .. "/" or "") .. getString(reference, "name")
end
