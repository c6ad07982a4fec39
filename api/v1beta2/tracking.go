package v1beta2

// The label and the annotations that a sync sets on every object that it applies.
const (
	// LabelSync identifies the sync. It lets the sync watch only its own objects.
	LabelSync = "capstan.dev/sync"
	// AnnotationTrackingID names the sync and the annotated object, so that a copy of the object is not tracked.
	AnnotationTrackingID = "capstan.dev/tracking-id"
	// AnnotationDigest is the digest of the manifest that was last applied.
	AnnotationDigest = "capstan.dev/digest"
	// AnnotationDeclaredFields lists the fields of that manifest. managedFields cannot be used instead, because a manager
	// loses ownership of a field when another manager changes it.
	AnnotationDeclaredFields = "capstan.dev/declared-fields"
)
