-- isStale reports whether source, a status or a condition, describes an earlier generation.
local function isStale(source)
  return (tonumber(getString(source, "observedGeneration")) or generation) < generation
end
