-- formatSopsFailure describes the first failed entry of status[list].
local function formatSopsFailure(list)
  return formatFirstFailure(getTable(obj, "status", list), function(entry)
    return formatName(entry), getField(entry, "condition")
  end)
end
