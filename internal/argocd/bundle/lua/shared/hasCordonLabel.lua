local hasCordonLabel = getField(obj, "metadata", "labels", "projectcapsule.dev/cordoned") == "true"
