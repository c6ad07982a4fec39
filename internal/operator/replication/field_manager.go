package replication

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
)

// managerPrefix is the prefix of every replication's field manager.
const managerPrefix = "capstan-replication/"

// capsuleTrackingManager is the field manager with which Capsule labels its copies.
const capsuleTrackingManager = "projectcapsule.dev/resource/controller"

// legacyCapsuleManagers are the names of the executables of Capsule releases before 0.13, which set no field manager of their own:
// manager until 0.3, capsule until 0.9, and then cmd.
var legacyCapsuleManagers = []string{"manager", "capsule", "cmd"}

func (id ID) fieldManager() string { return managerPrefix + computeDigest(id.String()) }

// Tag returns the hash that is the prefix of Capsule's field managers for the replication.
func (id ID) Tag() string {
	namespace := id.Namespace
	if id.IsGlobal() {
		namespace = "Cluster"
	}
	hash := fnv.New64a()
	hash.Write([]byte(namespace + "\x00" + id.Name))
	return strconv.FormatUint(hash.Sum64(), 36)
}

var byTag = newIndex("tag", func(r *Replication) []string { return []string{r.ID.Tag()} })

// isManagerOf reports whether this operator or Capsule wrote entry for the replication.
func (id ID) isManagerOf(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == id.fieldManager() || getManagerTag(entry) == id.Tag()
}

func isReplicationManager(manager string) bool {
	return strings.HasPrefix(manager, managerPrefix) || isCapsuleManager(manager)
}

// isCapsuleManager reports whether manager has Capsule's form, <tag>/<namespace>/<tenant>/<origin>/.
func isCapsuleManager(manager string) bool { return strings.HasSuffix(manager, "/") }

func isLabellingManager(manager string) bool {
	return isReplicationManager(manager) || manager == capsuleTrackingManager
}

func getManagerTag(entry metav1.ManagedFieldsEntry) string {
	tag, _, _ := strings.Cut(entry.Manager, "/")
	return tag
}

// isLabelledByReplication reports whether a replication's field manager set created-by or the legacy label. A label alone proves
// nothing: a tenant can make a controller set it, as through a Pod template, or can set it through a subresource.
func isLabelledByReplication(obj metav1.Object) bool {
	if obj.GetLabels()[v1beta2.LabelCreatedBy] == v1beta2.CreatedByReplications &&
		slices.ContainsFunc(listLabelManagers(obj, v1beta2.LabelCreatedBy), isLabellingManager) {
		return true
	}
	return slices.ContainsFunc(listLabelManagers(obj, v1beta2.LegacyReplication), func(manager string) bool {
		// Other operators have executables with the same names, but they are normally the controller of what they create.
		return isLabellingManager(manager) || slices.Contains(legacyCapsuleManagers, manager) && metav1.GetControllerOfNoCopy(obj) == nil
	})
}

// listLabelManagers returns the field managers that set the label key of obj, other than through a subresource.
func listLabelManagers(obj metav1.Object, key string) []string {
	if _, found := obj.GetLabels()[key]; !found {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(obj.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != ""
	})
	return managedfields.ListManagers(entries, "metadata", "labels", key)
}

// listCopyManagers returns the field managers with which this operator applied the object. The webhook denies adding one only
// to an object with the managed label, so the result is empty for any other.
func (l *Live) listCopyManagers() sets.Set[string] {
	managers := sets.New[string]()
	if l.hasManagedLabel {
		for _, entry := range l.applied {
			managers.Insert(entry.Manager)
		}
	}
	return managers
}

// findAppliedEntry returns the managedFields entry of replication id, or nil.
func (l *Live) findAppliedEntry(id ID) *metav1.ManagedFieldsEntry {
	manager := id.fieldManager()
	if i := slices.IndexFunc(l.applied, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager }); i >= 0 {
		return &l.applied[i]
	}
	return nil
}

// findCapsuleManager returns a field manager with which Capsule applied the object for replication id, or "".
func (l *Live) findCapsuleManager(id ID) string {
	for _, entry := range l.capsuleApplied {
		if getManagerTag(entry) == id.Tag() {
			return entry.Manager
		}
	}
	return ""
}

// getLastApply returns when an apply for replication id last changed the object, or the zero time.
func (l *Live) getLastApply(id ID) metav1.Time {
	for _, entry := range slices.Concat(l.applied, l.capsuleApplied) {
		if id.isManagerOf(entry) && entry.Time != nil {
			return *entry.Time
		}
	}
	return metav1.Time{}
}

// getManagedFields returns the fields that replication id owns. It includes those that Capsule applied for id, which a
// cordoned replication has not taken over yet.
func (l *Live) getManagedFields(id ID) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range slices.Concat(l.applied, l.capsuleApplied, l.capsuleCreated) {
		if id.isManagerOf(entry) {
			fields, _ := managedfields.ParseFieldSet(entry) // An invalid entry owns no field.
			all = all.Union(fields)
		}
	}
	return all
}
