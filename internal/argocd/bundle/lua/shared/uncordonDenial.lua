local uncordonDenial = getField(obj, "spec", "cordoned") ~= true
  and getField(obj, "metadata", "annotations", "capstan.dev/cordon") ~= "held"
  and "it is not cordoned"
