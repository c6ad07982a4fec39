-- getMessage returns the truncated message of condition, or fallback if it is empty.
local function getMessage(condition, fallback)
  local message = getString(condition, "message")
  return message ~= "" and truncateMessage(message) or fallback
end
