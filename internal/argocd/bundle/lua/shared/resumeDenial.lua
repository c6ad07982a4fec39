local resumeDenial = getField(obj, "spec", "suspend") ~= true and "it is not suspended"
