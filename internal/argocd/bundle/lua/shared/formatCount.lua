local function formatCount(number, noun)
  return number .. " " .. noun .. (number == 1 and "" or "s")
end
