--> capsule.clastix.io/CapsuleConfiguration/health.lua

return computeHealth({ waitingMessage = "Waiting for the operator, which reports only on the configuration that it is set to use" })
