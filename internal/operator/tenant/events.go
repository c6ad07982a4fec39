package tenant

// Event reasons and actions. Alerts match on them, so they equal Capsule's, including the two with the prefix "Reason".
const (
	eventAssigned            = "TenantAssigned"
	eventCordoned            = "Cordoned"
	eventNamespaceDenied     = "ReasonNamespacePatch"
	eventPromotionDenied     = "ReasonPromotionDenied"
	eventForbiddenLabel      = "ForbiddenLabel"
	eventForbiddenAnnotation = "ForbiddenAnnotation"

	actionMutated    = "Mutated"
	actionCordoned   = "Cordoned"
	actionUncordoned = "UnCordoned"
)
