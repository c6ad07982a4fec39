--> capstan.dev/GitSync/actions/discovery.lua

return {
  suspend = newMenuEntry("Suspend", "fa-pause", suspendDenial),
  resume = newMenuEntry("Resume", "fa-play", resumeDenial),
  reconcile = newMenuEntry("Reconcile", "fa-rotate", suspendDenial),
}
