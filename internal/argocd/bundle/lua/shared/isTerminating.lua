local isTerminating = getField(obj, "metadata", "deletionTimestamp") ~= nil
