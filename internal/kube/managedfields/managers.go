package managedfields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// isDeploymentTool reports whether entry lists what a deployment tool wrote from a manifest.
// It is false for a client-side apply, whose last-applied annotation lists the manifest's fields without the defaults.
func isDeploymentTool(entry metav1.ManagedFieldsEntry) bool {
	switch {
	case entry.Subresource != "":
		return false
	case entry.Manager == "kubectl", entry.Manager == tracking.ArgoCDManager:
		return IsApplyEntry(entry)
	}
	return strings.HasPrefix(entry.Manager, tracking.SyncManagerPrefix) ||
		slices.Contains([]string{"helm", "helm-controller", "kustomize-controller"}, entry.Manager)
}

// isController reports whether entry's manager maintains the field at path itself. An unknown manager
// counts as a manual change: a controller restores a removed field, but nothing else would revoke a grant.
func isController(entry metav1.ManagedFieldsEntry, path fieldpath.Path) bool {
	switch {
	case strings.HasPrefix(entry.Manager, "kubectl"), isDeploymentTool(entry), entry.Manager == tracking.ArgoCDManager:
		return false
	case entry.Subresource != "", path.Equals(fieldpath.MakePathOrDie("spec", "replicas")):
		return true
	}
	return slices.Contains([]string{"kube-controller-manager", "clusterrole-aggregation-controller"}, entry.Manager)
}

// isTrackingMetadata reports whether path is a label or an annotation by which another tool tracks the object, or a finalizer.
// Flux adds finalizers to its own kinds under the field manager that it deploys with.
func isTrackingMetadata(path fieldpath.Path) bool {
	if len(path) != 3 || getFieldName(path[0]) != "metadata" {
		return false
	}
	if getFieldName(path[1]) == "finalizers" {
		return true
	}
	return tracking.IsThirdPartyKey(getFieldName(path[2]))
}

// getFieldName returns "" for a list item.
func getFieldName(element fieldpath.PathElement) string {
	if element.FieldName == nil {
		return ""
	}
	return *element.FieldName
}

// ListManagers returns the sorted names of the managers that own the field at path, or a field below it.
func ListManagers(entries []metav1.ManagedFieldsEntry, path ...string) []string {
	elements := make(fieldpath.Path, len(path))
	for i, name := range path {
		elements[i] = fieldpath.FieldNameElement(name)
	}
	var managers []string
	for _, entry := range entries {
		fields, _ := ParseFieldSet(entry) // An invalid entry owns no field.
		if hasPathOrDescendant(fields, elements) {
			managers = append(managers, entry.Manager)
		}
	}
	slices.Sort(managers)
	return slices.Compact(managers)
}

func hasPathOrDescendant(set *fieldpath.Set, path fieldpath.Path) bool {
	subtree := set
	for _, element := range path {
		subtree = subtree.WithPrefix(element)
	}
	return set.Has(path) || !subtree.Empty()
}

// ReliesOnOwnership reports whether entry is a subresource's, or the apply of a controller that later removes the fields it owns.
func ReliesOnOwnership(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource != "" || IsApplyEntry(entry) && !isDeploymentTool(entry)
}

// FindOverriddenPaths returns those of paths, the fields of entry, that declaration sets and that no controller maintains.
// A manual change takes such a field from the manager that applied declaration.
func FindOverriddenPaths(declaration Declaration, entry metav1.ManagedFieldsEntry, paths *fieldpath.Set) *fieldpath.Set {
	overridden := fieldpath.NewSet()
	for leaf := range paths.Leaves().All() {
		if declaration.Has(leaf) && !isController(entry, leaf) {
			overridden.Insert(leaf.Copy())
		}
	}
	return overridden
}
