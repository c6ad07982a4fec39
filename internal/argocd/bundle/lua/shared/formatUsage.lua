-- formatUsage formats used/hard for each resource.
local function formatUsage(totals)
  return formatEntries(getTable(totals, "hard"), function(name)
    local used = getString(totals, "used", name)
    return name .. " " .. (used ~= "" and used or "0") .. "/" .. getString(totals, "hard", name)
  end)
end
