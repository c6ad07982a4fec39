local namespaceUncordonDenial = tenantName == "" and "it belongs to no tenant"
  or not hasCordonLabel and "it is not cordoned"
  or isCordonedByTenant and "all of tenant " .. tenantName .. " is cordoned; uncordon the Tenant instead"
