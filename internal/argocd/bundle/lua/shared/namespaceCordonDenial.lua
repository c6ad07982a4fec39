local namespaceCordonDenial = tenantName == "" and "it belongs to no tenant"
  or isTerminating and "it is being deleted"
  or hasCordonLabel and "it is already cordoned"
