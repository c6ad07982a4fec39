package webhook

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/events"

	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

func TestRecordEvents(t *testing.T) {
	joined := admission.NewEvent("Assigned", "Mutated", "joined")
	audited := admission.Warn(nil, "audited").WithEvent("Audit")
	denied := admission.Deny(nil, "denied").WithEvent("Forbidden")
	for name, tc := range map[string]struct {
		findings []admission.Finding
		dryRun   bool
		expected []string
	}{
		"an allowed request records all events": {
			findings: []admission.Finding{joined, audited},
			expected: []string{"Normal Assigned joined", "Normal Audit audited"},
		},
		"a denied request records denials and warnings": {
			findings: []admission.Finding{joined, audited, denied},
			expected: []string{"Warning Forbidden denied", "Normal Audit audited"},
		},
		"a finding without a reason is not recorded": {findings: []admission.Finding{admission.Warn(nil, "deprecated")}},
		"a dry run records nothing":                  {findings: []admission.Finding{audited, denied}, dryRun: true},
	} {
		t.Run(name, func(t *testing.T) {
			recorder := events.NewFakeRecorder(len(tc.findings))
			server := &Server{cluster: &cluster.Cluster{Events: recorder}}
			server.recordEvents(&admission.Request{Namespace: "solar-dev", DryRun: &tc.dryRun}, tc.findings)
			close(recorder.Events)
			var actual []string
			for event := range recorder.Events {
				actual = append(actual, event)
			}
			if diff := cmp.Diff(tc.expected, actual); diff != "" {
				t.Errorf("events (-expected +actual):\n%s", diff)
			}
		})
	}
}

// A fieldPathRecorder collects the field path of each event.
type fieldPathRecorder struct {
	events.EventRecorder

	paths []string
}

func (r *fieldPathRecorder) Eventf(regarding, _ runtime.Object, _, _, _, _ string, _ ...any) {
	r.paths = append(r.paths, regarding.(*corev1.ObjectReference).FieldPath)
}

func TestRecordEventsForEachField(t *testing.T) {
	var findings []admission.Finding
	var paths []string
	for i := range maxEventsPerRequest + 1 {
		path := field.NewPath("spec", "containers").Index(i)
		findings = append(findings, admission.Deny(path, "denied").WithEvent("Forbidden"))
		paths = append(paths, path.String())
	}
	recorder := &fieldPathRecorder{}
	server := &Server{cluster: &cluster.Cluster{Events: recorder}}
	server.recordEvents(&admission.Request{Namespace: "solar-dev"}, findings)
	if diff := cmp.Diff(paths[:maxEventsPerRequest], recorder.paths); diff != "" {
		t.Errorf("field paths (-expected +actual):\n%s", diff)
	}
}

func TestResolveParentKind(t *testing.T) {
	deployment := appsv1.SchemeGroupVersion.WithKind("Deployment")
	scale := autoscalingv1.SchemeGroupVersion.WithKind("Scale")
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(deployment, meta.RESTScopeNamespace)
	for resource, expected := range map[string]schema.GroupVersionKind{"deployments": deployment, "unknowns": scale} {
		request := &admission.Request{
			Kind:        metav1.GroupVersionKind(scale),
			Resource:    metav1.GroupVersionResource(appsv1.SchemeGroupVersion.WithResource(resource)),
			SubResource: "scale",
		}
		if actual := resolveParentKind(mapper, request); actual != expected {
			t.Errorf("the parent of %s/scale has the kind %s, expected %s", resource, actual, expected)
		}
	}
}
