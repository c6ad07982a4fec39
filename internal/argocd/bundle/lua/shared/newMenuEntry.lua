-- newMenuEntry returns an entry of the action menu, disabled unless denial is false.
local function newMenuEntry(displayName, icon, denial)
  return { displayName = displayName, iconClass = "fa fa-fw " .. icon, disabled = denial ~= false }
end
