local generation = tonumber(getString(obj, "metadata", "generation")) or 1
