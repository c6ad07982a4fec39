package syncorder

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// TrackingConflict names a sync and an Argo CD Application that track the same object. The zero value means no conflict.
type TrackingConflict struct {
	SyncNamespace, SyncName string
	Application             string
}

// FindTrackingConflict returns the sync and the Application that both track object, or the zero value.
// Argo CD's label tracking is detected only if object has its managedFields.
func FindTrackingConflict(object *unstructured.Unstructured) TrackingConflict {
	annotations := object.GetAnnotations()
	syncID := parseTrackingID(annotations[v1beta2.AnnotationTrackingID], objectkey.FromObject(object))
	if syncID == "" {
		return TrackingConflict{}
	}
	application := parseTrackingID(annotations[tracking.AnnotationArgoCDTrackingID], objectkey.FromObject(object))
	if application == "" {
		application = getArgoCDInstanceLabel(object)
	}
	if application == "" {
		return TrackingConflict{}
	}
	namespace, name, _ := strings.Cut(syncID, "/")
	return TrackingConflict{SyncNamespace: namespace, SyncName: name, Application: application}
}

// parseTrackingID returns OWNER from "OWNER:GROUP/KIND:NAMESPACE/NAME", or "" if id does not refer to key, as on a copy.
func parseTrackingID(id string, key objectkey.Key) string {
	owner, reference, found := strings.Cut(id, ":"+key.Group+"/"+key.Kind+":")
	namespace, name, _ := strings.Cut(reference, "/")
	// The namespace is not compared for a cluster-scoped object, where Argo CD may write the Application's destination.
	if !found || name != key.Name || key.Namespace != "" && namespace != key.Namespace {
		return ""
	}
	return owner
}

// getArgoCDInstanceLabel returns the value of an instance label that Argo CD wrote. Helm charts set the same label,
// so one that a sync also applied is ignored.
func getArgoCDInstanceLabel(object *unstructured.Unstructured) string {
	labels := object.GetLabels()
	for _, label := range tracking.ArgoCDInstanceLabels {
		if labels[label] == "" {
			continue
		}
		managers := managedfields.ListManagers(object.GetManagedFields(), "metadata", "labels", label)
		if slices.Equal(managers, []string{tracking.ArgoCDManager}) {
			return labels[label]
		}
	}
	return ""
}

// TrackingConflicts groups objects by the sync and the Application that both track them.
type TrackingConflicts map[TrackingConflict][]objectkey.Key

// Add records the conflict of the object key, unless conflict is the zero value.
func (c TrackingConflicts) Add(key objectkey.Key, conflict TrackingConflict) {
	if conflict != (TrackingConflict{}) {
		c[conflict] = append(c[conflict], key)
	}
}

// FormatWarnings returns one warning for each pair of a sync and an Application, sorted.
func (c TrackingConflicts) FormatWarnings() []string {
	var warnings []string
	for conflict, keys := range c {
		subject := slices.MinFunc(keys, objectkey.Key.Compare).String()
		if len(keys) > 1 {
			subject += fmt.Sprintf(" (and %d more)", len(keys)-1)
		}
		warnings = append(warnings, fmt.Sprintf(
			"%s is tracked by both the sync %s/%s and the Argo CD Application %s, so a field removed from Git can stay in the cluster: "+
				"run `capstan sync --name %s --namespace %s --release`, "+
				"or, if Argo CD no longer manages it, remove Argo CD's tracking annotation or label",
			subject, conflict.SyncNamespace, conflict.SyncName, conflict.Application, conflict.SyncName, conflict.SyncNamespace))
	}
	slices.Sort(warnings)
	return warnings
}
