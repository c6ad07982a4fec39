-- formatEntries formats the first 4 entries of map in key order. It skips those for which formatEntry returns nil or
-- false.
local function formatEntries(map, formatEntry)
  local names = {}
  local entries = {}
  for name in pairs(map) do
    names[#names + 1] = tostring(name)
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local description = formatEntry(name)
    if description then
      entries[#entries + 1] = description
    end
  end
  local shownCount = #entries > 4 and 4 or #entries
  return table.concat(entries, ", ", 1, shownCount) .. (#entries > shownCount and " and " .. #entries - shownCount .. " more" or "")
end
