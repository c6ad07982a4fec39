local function newHealth(status, message)
  return { status = status, message = message }
end
