local releaseDenial = isTerminating and "it is being deleted"
  or getField(obj, "metadata", "annotations", "projectcapsule.dev/release") == "true" and "its release is already under way"
  or getCondition("Bound").status == "True" and "workloads use it; scale them down first"
  or getCondition("Exhausted").status ~= "False" and getCondition("Bound").reason ~= "Unused" and "it has not been granted"
