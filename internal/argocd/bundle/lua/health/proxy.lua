--> capsule.clastix.io/ProxySetting/health.lua
--> capsule.clastix.io/GlobalProxySettings/health.lua

return computeHealth({ waitingMessage = "Waiting for Capsule Proxy, which reports a status from version 0.13.2" })
