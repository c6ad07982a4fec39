package quota

import (
	"cmp"
	"fmt"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var crdsByKind = CRDs.NewIndex("kind", func(crd *apiextensionsv1.CustomResourceDefinition) []string {
	return []string{GetDefinedKind(crd).String()}
})

// GetDefinedKind returns the kind that a CustomResourceDefinition defines.
func GetDefinedKind(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
}

func trimCRD(obj view.Object) {
	obj.SetAnnotations(nil)
	if crd, ok := obj.(*apiextensionsv1.CustomResourceDefinition); ok {
		for i := range crd.Spec.Versions {
			crd.Spec.Versions[i].Schema = nil
		}
	}
}

// parseSourceKind returns the kind of source, and an error if it is invalid or cannot be limited.
func parseSourceKind(source v1beta2.QuotaSource) (schema.GroupVersionKind, error) {
	version, err := schema.ParseGroupVersion(cmp.Or(source.APIVersion, "v1"))
	kind := version.WithKind(source.Kind)
	isValidGroup := kind.Group == "" || len(validation.IsDNS1123Subdomain(kind.Group)) == 0
	switch {
	case err != nil, !isValidGroup, len(validation.IsDNS1035Label(kind.Version)) > 0:
		return kind, fmt.Errorf("apiVersion %q is not of the form group/version or v1, and takes no wildcard", source.APIVersion)
	case len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) > 0:
		return kind, fmt.Errorf("kind %q is not the name of a kind, and takes no wildcard", source.Kind)
	case kind.Group == registrationv1.GroupName, kind.GroupKind() == ledger.Ledgers.GVK.GroupKind():
		return kind, fmt.Errorf("kind %s cannot be limited, because admission itself depends on it", source.Kind)
	}
	return kind, nil
}

// A kindInfo holds the properties of a kind that a usage evaluator depends on.
type kindInfo struct {
	resource schema.GroupResource
	// replicasPath is the field that the scale subresource sets, if any.
	replicasPath []string
	// hasIdenticalVersions means that every version has the same fields.
	hasIdenticalVersions bool
	// isServedByCRD means that a CustomResourceDefinition serves the version.
	isServedByCRD bool
}

var scalableResources = map[string]bool{
	"deployments.apps":       true,
	"replicasets.apps":       true,
	"statefulsets.apps":      true,
	"replicationcontrollers": true,
}

// resolveKind needs no discovery: the plural of a built-in kind is derived from its name, and other kinds have a CRD.
func resolveKind(v *view.View, kind schema.GroupVersionKind) kindInfo {
	var info kindInfo
	crds := crdsByKind.Find(v, kind.GroupKind().String())
	if len(crds) == 0 {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		info.resource = plural.GroupResource()
		if scalableResources[info.resource.String()] {
			info.replicasPath = []string{"spec", "replicas"}
		}
		return info
	}
	spec := &crds[0].Spec
	info.resource = schema.GroupResource{Group: spec.Group, Resource: spec.Names.Plural}
	info.hasIdenticalVersions = spec.Conversion == nil || spec.Conversion.Strategy == apiextensionsv1.NoneConverter
	for _, version := range spec.Versions {
		info.isServedByCRD = info.isServedByCRD || version.Served && version.Name == kind.Version
		hasScale := version.Subresources != nil && version.Subresources.Scale != nil
		if hasScale && (info.replicasPath == nil || version.Name == kind.Version) {
			info.replicasPath = strings.Split(strings.TrimPrefix(version.Subresources.Scale.SpecReplicasPath, "."), ".")
		}
	}
	return info
}

// ResolveScale returns the resource of kind, and the field that its scale subresource sets. The path is nil if it has none.
func ResolveScale(v *view.View, kind schema.GroupKind) (schema.GroupResource, []string) {
	info := resolveKind(v, kind.WithVersion(""))
	return info.resource, info.replicasPath
}
