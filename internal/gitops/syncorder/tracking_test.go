package syncorder

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

func TestFindTrackingConflict(t *testing.T) {
	const syncID = "default/platform:/Namespace:/dev"
	conflict := TrackingConflict{SyncNamespace: "default", SyncName: "platform", Application: "apps"}
	for name, tc := range map[string]struct {
		syncID, argoCDID, labelManager string
		expected                       TrackingConflict
	}{
		"both annotations":              {syncID: syncID, argoCDID: "apps:/Namespace:argocd/dev", expected: conflict},
		"only the sync":                 {syncID: syncID},
		"only Argo CD":                  {argoCDID: "apps:/Namespace:/dev"},
		"Argo CD's annotation, copied":  {syncID: syncID, argoCDID: "apps:/Namespace:/prod"},
		"the sync's annotation, copied": {syncID: "default/platform:/Namespace:/prod", argoCDID: "apps:/Namespace:/dev"},
		"label tracking":                {syncID: syncID, labelManager: tracking.ArgoCDManager, expected: conflict},
		"a Helm chart's instance label": {syncID: syncID, labelManager: "helm"},
	} {
		t.Run(name, func(t *testing.T) {
			object := &unstructured.Unstructured{}
			object.SetGroupVersionKind(groupkind.Namespace.WithVersion("v1"))
			object.SetName("dev")
			object.SetAnnotations(map[string]string{v1beta2.AnnotationTrackingID: tc.syncID, tracking.AnnotationArgoCDTrackingID: tc.argoCDID})
			if tc.labelManager != "" {
				labelField := metav1.NewFieldsV1(`{"f:metadata": {"f:labels": {"f:app.kubernetes.io/instance": {}}}}`)
				object.SetLabels(map[string]string{"app.kubernetes.io/instance": "apps"})
				object.SetManagedFields([]metav1.ManagedFieldsEntry{{Manager: tc.labelManager, FieldsV1: labelField}})
			}
			if actual := FindTrackingConflict(object); actual != tc.expected {
				t.Errorf("FindTrackingConflict = %+v, expected %+v", actual, tc.expected)
			}
		})
	}
}
