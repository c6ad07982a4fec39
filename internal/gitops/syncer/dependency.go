package syncer

import (
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// missingObjectPatterns match how the API server and the operator's webhook report that a referenced object does not exist.
// The submatches are its kind or resource, and its name. Admission errors and warnings carry this only as text.
var missingObjectPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(\w+)[\w.]* "([^"]+)" (?:not found|does not exist)`),
	regexp.MustCompile(`no (\w+) with name (\S+) was found`),
}

// objectIndex looks up objects by name.
type objectIndex map[string][]objectkey.Key

func (index objectIndex) add(key objectkey.Key) {
	index[key.Name] = append(index[key.Name], key)
}

// findNamespace returns the key of the Namespace with the given name, and whether it is indexed.
func (index objectIndex) findNamespace(name string) (objectkey.Key, bool) {
	key := objectkey.Key{Kind: groupkind.Namespace.Kind, Name: name}
	return key, slices.Contains(index[name], key)
}

// findMissingObject returns the indexed object, cluster-scoped or in namespace, that message reports as missing.
func (index objectIndex) findMissingObject(message, namespace string) (objectkey.Key, bool) {
	for _, pattern := range missingObjectPatterns {
		for _, match := range pattern.FindAllStringSubmatch(message, -1) {
			for _, key := range index[match[2]] {
				isKind := strings.EqualFold(match[1], key.Kind) || strings.EqualFold(match[1], key.Kind+"s")
				if isKind && (key.Namespace == "" || key.Namespace == namespace) {
					return key, true
				}
			}
		}
	}
	return objectkey.Key{}, false
}

// failedDependencies collects, in apply order, the items that failed to apply, to attribute later failures to them.
type failedDependencies struct {
	missing     objectIndex // those that do not exist
	definitions map[schema.GroupKind]objectkey.Key
}

func newFailedDependencies() failedDependencies {
	return failedDependencies{missing: objectIndex{}, definitions: map[schema.GroupKind]objectkey.Key{}}
}

// add records an item whose err is set.
func (f failedDependencies) add(it *item) {
	if !it.getLive().exists() {
		f.missing.add(it.key)
	}
	if kind, _, isDefinition := syncorder.GetDefinedKind(it.object); isDefinition {
		f.definitions[kind] = it.key
	}
}

// findCause returns the failed Namespace, CRD or referenced object that explains the err of an item.
func (f failedDependencies) findCause(it *item) (objectkey.Key, bool) {
	if key, found := f.missing.findNamespace(it.key.Namespace); found {
		return key, true
	}
	if key, found := f.definitions[it.key.GroupKind()]; found {
		return key, true
	}
	return f.missing.findMissingObject(it.err.Error(), it.key.Namespace)
}

// warningFilter drops the API server's warnings about a missing cluster-scoped object that a dry run's commit declares.
type warningFilter struct {
	next rest.WarningHandler
	// declared is nil except in a dry run.
	declared atomic.Pointer[objectIndex]
}

// HandleWarningHeader implements rest.WarningHandler.
func (f *warningFilter) HandleWarningHeader(code int, agent, text string) {
	if declared := f.declared.Load(); declared != nil {
		_, isDeclared := declared.findMissingObject(text, "")
		if isDeclared {
			return
		}
	}
	f.next.HandleWarningHeader(code, agent, text)
}
