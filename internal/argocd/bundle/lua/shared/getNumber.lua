-- getNumber returns the number at a path, or 0.
local function getNumber(...)
  return tonumber(getString(...)) or 0
end
