package apischema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	release "k8s.io/component-base/version"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

// KubernetesVersion is the release that the built-in kinds, defaults and validators come from.
const KubernetesVersion = release.DefaultKubeBinaryVersion

// Scheme returns a scheme with the Go types of the operator's kinds.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(v1beta2.AddToScheme(scheme))
	return scheme
})

type builtInKindTable struct {
	served  map[schema.GroupKind][]*Kind
	removed map[schema.GroupVersionKind]string // values are results of describeRemoval
	groups  sets.Set[string]
}

// getBuiltInKinds derives the kinds from the method signatures of client-go's typed clients, such as CoreV1().Pods(namespace).Get.
// They are the only offline source of resource names and scopes.
var getBuiltInKinds = sync.OnceValue(func() *builtInKindTable {
	t := &builtInKindTable{
		served:  map[schema.GroupKind][]*Kind{},
		removed: map[schema.GroupVersionKind]string{},
		groups:  sets.New[string](),
	}
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for resource := range group.Type.Out(0).Methods() {
			if get, found := findGetMethod(resource); found {
				t.addKind(get.Type.Out(0).Elem(), strings.ToLower(resource.Name), resource.Type.NumIn() == 1)
			}
		}
	}
	for kind, versions := range t.served {
		slices.SortFunc(versions, func(a, b *Kind) int { return version.CompareKubeAwareVersionStrings(b.Version, a.Version) })
		if !versions[0].DisabledByDefault {
			t.served[kind] = slices.DeleteFunc(versions, isObsoletePrerelease)
		}
	}

	// client-go has no typed client for these two kinds.
	crd := GuessKind(groupkind.CRD.WithVersion("v1"), false)
	crd.builtIn = &builtInSchema{reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()}
	apiService := GuessKind(schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}, false)
	for _, kind := range []*Kind{crd, apiService} {
		t.served[kind.GroupKind()] = []*Kind{kind}
	}
	return t
})

func findGetMethod(resource reflect.Method) (reflect.Method, bool) {
	if resource.Type.NumOut() != 1 {
		return reflect.Method{}, false
	}
	get, found := resource.Type.Out(0).MethodByName("Get")
	return get, found && get.Type.NumOut() == 2
}

func (t *builtInKindTable) addKind(goType reflect.Type, resource string, namespaced bool) {
	empty := reflect.New(goType).Interface().(runtime.Object)
	gvks, _, err := clientscheme.Scheme.ObjectKinds(empty)
	utilruntime.Must(err)
	gvk := gvks[0]
	t.groups.Insert(gvk.Group)
	if removal := describeRemoval(empty); removal != "" {
		t.removed[gvk] = removal
		return
	}
	kind := &Kind{GroupVersionKind: gvk, Resource: resource, Namespaced: namespaced, builtIn: &builtInSchema{goType}}
	kind.DisabledByDefault = strings.Contains(gvk.Version, "alpha") || strings.Contains(gvk.Version, "beta")
	t.served[gvk.GroupKind()] = append(t.served[gvk.GroupKind()], kind)
}

// removable is implemented by the Go types of prerelease versions that have a release of removal.
type removable interface {
	APILifecycleRemoved() (major, minor int)
}

// isObsoletePrerelease reports whether k, whose kind also has a stable version, is a prerelease without a release of removal.
// k8s.io/api still has the types of such versions, for example rbac.authorization.k8s.io/v1alpha1, but no API server can serve them.
func isObsoletePrerelease(k *Kind) bool {
	return k.DisabledByDefault && !reflect.PointerTo(k.builtIn.goType).Implements(reflect.TypeFor[removable]())
}

// describeRemoval names the release that removed the API version of empty, and its replacement. It returns "" if it is not removed.
func describeRemoval(empty runtime.Object) string {
	prerelease, hasRemoval := empty.(removable)
	if !hasRemoval {
		return ""
	}
	major, minor := prerelease.APILifecycleRemoved()
	removedIn := utilversion.MajorMinor(uint(major), uint(minor))
	if utilversion.MustParse(KubernetesVersion).LessThan(removedIn) {
		return ""
	}
	var replacement string
	if replaced, ok := empty.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		replacement = replaced.APILifecycleReplacement().GroupVersion().String()
	}
	return fmt.Sprintf("Kubernetes %s removed it; use %s", removedIn, cmp.Or(replacement, "a newer version"))
}
