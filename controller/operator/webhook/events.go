package webhook

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

const (
	// maxNoteLength is the API server's limit on an event's note, in bytes.
	maxNoteLength = 1024
	// maxEventsPerRequest bounds the writes that one object with many violations causes.
	maxEventsPerRequest = 10
)

// recordEvents records the findings that have a Reason. It records nothing for a dry run, and omits the EventOnly findings of
// a denied request. The recorder aggregates repeated events into a series.
func (s *Server) recordEvents(r *admission.Request, findings []admission.Finding) {
	if r.IsDryRun() {
		return
	}
	if denials := admission.FilterBySeverity(admission.Denial, findings); len(denials) > 0 {
		findings = append(denials, admission.FilterBySeverity(admission.Warning, findings)...)
	}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f admission.Finding) bool { return f.Reason == "" })
	for _, f := range findings[:min(len(findings), maxEventsPerRequest)] {
		eventType := corev1.EventTypeNormal
		action := cmp.Or(f.Action, "Admitted")
		if f.Severity == admission.Denial {
			eventType, action = corev1.EventTypeWarning, "ValidationDenied"
		}
		note := message.Truncate(f.String(), maxNoteLength)
		regarding := buildRegardingReference(r)
		if r.SubResource != "" {
			regarding.SetGroupVersionKind(resolveParentKind(s.cluster.GetRESTMapper(), r))
		}
		if f.Field != nil {
			// Without the path, the recorder keeps only the first note of each reason.
			regarding.FieldPath = message.Truncate(f.Field.String(), maxNoteLength)
		}
		s.cluster.Events.Eventf(regarding, buildRelatedReference(r), eventType, f.Reason, action, "%s", note)
	}
}

// buildRegardingReference omits the fields that would prevent aggregation: the resourceVersion, the UID of an object that is
// not stored yet, and the random suffix of a generated name.
func buildRegardingReference(r *admission.Request) *corev1.ObjectReference {
	ref := &corev1.ObjectReference{Namespace: r.Namespace, Name: r.Name}
	ref.SetGroupVersionKind(schema.GroupVersionKind(r.Kind))
	if !r.IsNamespaced() {
		ref.Namespace = r.View.Configuration().Spec.Events.Namespace
	}
	obj, old, _ := admission.Decode[metav1.PartialObjectMetadata](r)
	switch {
	case old != nil:
		ref.Name, ref.UID = old.Name, old.UID
	case obj != nil && obj.GenerateName != "":
		ref.Name = strings.TrimRight(obj.GenerateName, "-.")
	}
	return ref
}

// resolveParentKind returns the kind of the object whose subresource r writes, such as Deployment for a Scale, so that
// kubectl describe shows the event. It returns the request's own kind if mapper does not know the resource.
func resolveParentKind(mapper meta.RESTMapper, r *admission.Request) schema.GroupVersionKind {
	kind, err := mapper.KindFor(schema.GroupVersionResource(r.Resource))
	if err != nil {
		return schema.GroupVersionKind(r.Kind)
	}
	return kind
}

func buildRelatedReference(r *admission.Request) runtime.Object {
	if r.Tenant == nil {
		return nil
	}
	return &corev1.ObjectReference{APIVersion: v1beta2.GroupVersion.String(), Kind: "Tenant", Name: r.Tenant.Name, UID: r.Tenant.UID}
}
