package apischema

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/crdschema"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// listServedVersions returns the versions that a CRD serves. Each schema is compiled when it is first used.
func listServedVersions(crd *unstructured.Unstructured) []*Kind {
	kind, namespaced, _ := syncorder.GetDefinedKind(crd)
	plural, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "plural")
	rawVersions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	versions, _ := rawVersions.([]any)
	var served []*Kind
	for _, entry := range versions {
		if version, _ := entry.(map[string]any); version["served"] == true {
			subresources, _ := version["subresources"].(map[string]any)
			served = append(served, &Kind{
				GroupVersionKind: kind.WithVersion(fmt.Sprint(version["name"])),
				Resource:         plural,
				Namespaced:       namespaced,
				StoresStatus:     subresources["status"] == nil,
				custom:           sync.OnceValues(func() (*customSchema, error) { return compileSchema(version) }),
			})
		}
	}
	return served
}

type customSchema struct{ *crdschema.Schema }

func compileSchema(manifest map[string]any) (*customSchema, error) {
	var version apiextensionsv1.CustomResourceDefinitionVersion
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest, &version); err != nil {
		return nil, err
	}
	schema, err := crdschema.Compile(&version)
	if err != nil {
		return nil, err
	}
	return &customSchema{schema}, nil
}

// decode prunes, defaults and validates a copy of manifest, in the same order as the API server.
func (s *customSchema) decode(k *Kind, manifest *unstructured.Unstructured) (view.Object, []string) {
	value := manifest.DeepCopy()
	options := objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true}
	metadata, _, unknownPaths, err := objectmeta.GetObjectMetaWithOptions(value.Object, options)
	if err != nil {
		return nil, []string{"metadata: " + err.Error()}
	}
	metadata = cmp.Or(metadata, &metav1.ObjectMeta{})
	unknownPaths = append(unknownPaths, s.PruneAndDefault(value.Object)...)

	metadataErrors := validation.ValidateObjectMetaAccessor(metadata, k.Namespaced, validation.NameIsDNSSubdomain, field.NewPath("metadata"))
	validationErrors := formatErrors(slices.Concat(metadataErrors, s.Validate(value.Object)))
	for _, path := range unknownPaths {
		validationErrors = append(validationErrors, fmt.Sprintf("unknown field %q", path))
	}
	slices.Sort(validationErrors)
	return value, validationErrors
}
