local suspendDenial = getField(obj, "spec", "suspend") == true and "it is suspended"
