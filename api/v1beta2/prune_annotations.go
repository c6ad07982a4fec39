package v1beta2

// Annotations that confirm the deletion of an object that was removed from Git.
const (
	// AnnotationConfirmPrune is a comma-separated list of the objects that may be pruned, each as Kind/name or
	// Kind/namespace/name. The value "true" means the annotated object.
	AnnotationConfirmPrune = "capstan.dev/confirm-prune"

	// AnnotationSyncOptions is a comma-separated list of Argo CD's sync options.
	AnnotationSyncOptions = "argocd.argoproj.io/sync-options"
	// SyncOptionPruneConfirm makes Argo CD wait for a user's confirmation before it prunes the object.
	SyncOptionPruneConfirm = "Prune=confirm"
)
