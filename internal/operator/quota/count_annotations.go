package quota

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A countAnnotation limits the objects of one kind in all its versions.
type countAnnotation struct {
	key      string
	name     corev1.ResourceName // <plural>.<group>_<version>
	resource schema.GroupResource
	limit    int64
	// keyError and valueError are validation messages. They are empty if the key or the value is valid.
	keyError, valueError string
}

func parseCountAnnotations(t *v1beta2.Tenant) []countAnnotation {
	var annotations []countAnnotation
	for _, key := range slices.Sorted(maps.Keys(t.Annotations)) {
		name, found := strings.CutPrefix(key, v1beta2.AnnotationPrefixCountLimit+"/")
		if !found {
			continue
		}
		kind, version, _ := strings.Cut(name, "_")
		annotation := countAnnotation{key: key, name: corev1.ResourceName(name), resource: schema.ParseGroupResource(kind)}
		if version == "" || len(validation.IsDNS1123Subdomain(annotation.resource.String())) > 0 {
			annotation.keyError = "the key must end in <plural>.<group>_<version>, as in deployments.apps_v1 or pods._v1"
		} else if annotation.resource.Resource == "events" {
			annotation.keyError = "events cannot be counted"
		}
		// An invalid value leaves the limit at 0, so that it fails closed.
		if limit, err := strconv.ParseInt(t.Annotations[key], 10, 64); err == nil && limit >= 0 {
			annotation.limit = limit
		} else {
			annotation.valueError = "must be a whole number, 0 or more"
		}
		annotations = append(annotations, annotation)
	}
	return annotations
}

func buildCountLimits(t *v1beta2.Tenant) (ledger.Amounts, []*ledger.UsageEvaluator) {
	var evaluators []*ledger.UsageEvaluator
	hard := ledger.Amounts{}
	usageByResource := map[schema.GroupResource]ledger.Amounts{}
	for _, annotation := range parseCountAnnotations(t) {
		if annotation.keyError != "" {
			continue
		}
		if usageByResource[annotation.resource] == nil {
			usage := ledger.Amounts{}
			usageByResource[annotation.resource] = usage
			evaluators = append(evaluators, &ledger.UsageEvaluator{
				Resource: annotation.resource, ObjectType: ledger.MetadataType, Optional: true, Config: usage,
				UsageFunc: func(obj view.Object, _ time.Time) (ledger.Amounts, error) {
					if isTerminatingWithoutFinalizers(obj) {
						return nil, nil
					}
					return usage, nil
				},
			})
		}
		hard[annotation.name] = newQuantity(annotation.limit)
		usageByResource[annotation.resource][annotation.name] = newQuantity(1)
	}
	return hard, evaluators
}

// SetCountAnnotations sets the annotations of a Tenant that report its object counts,
// and removes those that it no longer limits.
func SetCountAnnotations(t *v1beta2.Tenant, observed ledger.Amounts) {
	hard, _ := buildCountLimits(t)
	maps.DeleteFunc(t.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, v1beta2.AnnotationPrefixCountUsed+"/") })
	for name := range hard {
		used := observed[name]
		t.Annotations[v1beta2.AnnotationPrefixCountUsed+"/"+string(name)] = strconv.FormatInt(used.Value(), 10)
	}
}
