--> capsule.clastix.io/RuleStatus/health.lua

return computeHealth({})
