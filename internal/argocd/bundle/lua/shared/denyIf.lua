-- denyIf raises an error if reason is set. Argo CD runs an action even if discovery disables it.
local function denyIf(reason, verb)
  if reason then
    error("cannot " .. verb .. " " .. getString(obj, "kind") .. " " .. getString(obj, "metadata", "name") .. ": " .. reason, 0)
  end
end
