local cordonDenial = isTerminating and "it is being deleted"
  or getField(obj, "spec", "cordoned") == true and "it is already cordoned"
