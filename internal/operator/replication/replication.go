// Package replication computes the objects that a TenantResource or GlobalTenantResource requires, and the writes that
// produce them. The two kinds differ only in their targets and their ServiceAccount.
//
// Reconcile is the entry point, and performs all I/O through a Store. There is no separate inventory: the write that
// creates a copy also sets its owner annotation, so a reconcile can be interrupted at any point.
package replication

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// The kinds of replication, as sources of a View.
var (
	TenantResources = view.NewKind(&v1beta2.TenantResource{},
		view.Description{GVK: v1beta2.GroupVersion.WithKind("TenantResource")})
	GlobalTenantResources = view.NewKind(&v1beta2.GlobalTenantResource{},
		view.Description{GVK: v1beta2.GroupVersion.WithKind("GlobalTenantResource")})

	// Sources lists both kinds.
	Sources = []view.Source{TenantResources, GlobalTenantResources}
)

// Defaults of the CRD schema and of the operator.
const (
	defaultServiceAccount = "default"
	defaultResyncPeriod   = "60s"
)

// The bounds of a positive resync period. The upper one keeps the jitter that the controller adds from overflowing a time.Duration.
const (
	minResyncPeriod = time.Second
	maxResyncPeriod = 365 * 24 * time.Hour
)

// An ID identifies a replication. Namespace is empty for a GlobalTenantResource.
type ID types.NamespacedName

// ParseID is the inverse of ID.String.
func ParseID(text string) ID {
	if namespace, name, found := strings.Cut(text, "/"); found {
		return ID{Namespace: namespace, Name: name}
	}
	return ID{Name: text}
}

func (id ID) String() string { return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/") }

// IsGlobal reports whether the replication is a GlobalTenantResource.
func (id ID) IsGlobal() bool { return id.Namespace == "" }

// Kind is the kind of the replication.
func (id ID) Kind() view.Source {
	if id.IsGlobal() {
		return GlobalTenantResources
	}
	return TenantResources
}

func (id ID) describe() string { return id.Kind().Describe().GVK.Kind + " " + id.String() }

// A Replication is an object of either kind. Spec and Status point into it.
type Replication struct {
	view.Object
	ID     ID
	Spec   *v1beta2.ReplicationSpec
	Status *v1beta2.ReplicationStatus

	scope          v1beta2.ReplicationScope
	tenantSelector *metav1.LabelSelector
	serviceAccount v1beta2.ServiceAccountReference
}

// FromObject wraps a TenantResource or GlobalTenantResource.
func FromObject(obj view.Object) *Replication {
	r := &Replication{Object: obj, ID: ID{Namespace: obj.GetNamespace(), Name: obj.GetName()}, scope: v1beta2.ReplicatePerNamespace}
	switch o := obj.(type) {
	case *v1beta2.TenantResource:
		r.Spec = &o.Spec.ReplicationSpec
		r.Status = &o.Status
		r.serviceAccount = newServiceAccountRef(o.Namespace, o.Spec.ServiceAccount.Name)
	case *v1beta2.GlobalTenantResource:
		r.Spec = &o.Spec.ReplicationSpec
		r.Status = &o.Status.ReplicationStatus
		r.serviceAccount = o.Spec.ServiceAccount
		r.scope = cmp.Or(o.Spec.Scope, r.scope)
		r.tenantSelector = &o.Spec.TenantSelector
	}
	return r
}

// Get returns the replication with id, or nil if it does not exist.
func Get(v *view.View, id ID) *Replication {
	if obj, found := v.Lookup(id.Kind(), id.Namespace, id.Name); found {
		return FromObject(obj)
	}
	return nil
}

// ListInNamespace returns the TenantResources in namespace, or the GlobalTenantResources if namespace is empty.
func ListInNamespace(v *view.View, namespace string) []*Replication {
	if namespace == "" {
		return fromObjects(GlobalTenantResources.List(v))
	}
	return fromObjects(TenantResources.ListInNamespace(v, namespace))
}

// List returns the replications of both kinds, the global ones first.
func List(v *view.View) []*Replication {
	return slices.Concat(ListInNamespace(v, ""), fromObjects(TenantResources.List(v)))
}

func fromObjects[P view.Object](objects []P) []*Replication {
	var all []*Replication
	for _, obj := range objects {
		all = append(all, FromObject(obj))
	}
	return all
}

// Clone returns a deep copy.
func (r *Replication) Clone() *Replication { return FromObject(r.DeepCopyObject().(view.Object)) }

// IsTerminating reports whether the replication has a deletionTimestamp.
func (r *Replication) IsTerminating() bool { return r.GetDeletionTimestamp() != nil }

// IsPaused reports whether spec.cordoned suspends reconciliation. A cordon does not block deletion.
func (r *Replication) IsPaused() bool { return r.Spec.Cordoned && !r.IsTerminating() }

// ShouldPrune reports whether the copies of a block without a policy are deleted once they are no longer desired. Otherwise they are
// released: only the ownership metadata is removed.
func (r *Replication) ShouldPrune() bool {
	return ptr.Deref(r.Spec.PruningOnDelete, true) && !r.isOrphaningCopies()
}

// isOrphaningCopies reports whether r is being deleted and must release every copy, whatever its policy.
func (r *Replication) isOrphaningCopies() bool {
	return admission.IsOrphaning(r) || r.IsTerminating() && r.GetAnnotations()[v1beta2.AnnotationOrphanCopies] == "true"
}

// mayPrune reports whether the spec asks for any copy to be deleted once it is no longer desired.
func (r *Replication) mayPrune() bool {
	prunes := func(block v1beta2.ReplicationBlock) bool { return !r.resolvePolicy(&block).orphan }
	return !r.isOrphaningCopies() && (r.ShouldPrune() || slices.ContainsFunc(r.Spec.Resources, prunes))
}

// ResyncPeriod returns the interval of periodic reconciles. A value of zero or less disables them.
func (r *Replication) ResyncPeriod() (time.Duration, error) {
	period, err := time.ParseDuration(cmp.Or(r.Spec.ResyncPeriod, defaultResyncPeriod))
	if period > 0 {
		period = min(max(period, minResyncPeriod), maxResyncPeriod)
	}
	return period, err
}

// ResolveServiceAccount returns the ServiceAccount that the replication's reads and writes impersonate.
func (r *Replication) ResolveServiceAccount(v *view.View) (v1beta2.ServiceAccountReference, error) {
	defaults := v.Configuration().Spec.Impersonation
	global := newServiceAccountRef(defaults.GlobalDefaultServiceAccountNamespace, defaults.GlobalDefaultServiceAccount)
	switch {
	case !r.ID.IsGlobal():
		name := cmp.Or(r.serviceAccount.Name, defaults.TenantDefaultServiceAccount, defaultServiceAccount)
		return newServiceAccountRef(r.ID.Namespace, name), nil
	case r.serviceAccount.Name != "":
		return r.serviceAccount, nil
	case global.Name != "" && global.Namespace != "":
		return global, nil
	case global.Name != "" || global.Namespace != "":
		return v1beta2.ServiceAccountReference{}, fmt.Errorf(
			"CapsuleConfiguration %q sets only one of globalDefaultServiceAccount and globalDefaultServiceAccountNamespace",
			v.Settings.Configuration)
	}
	return GetOperatorServiceAccount(v), nil
}

// GetOperatorServiceAccount returns the ServiceAccount that the operator runs as.
func GetOperatorServiceAccount(v *view.View) v1beta2.ServiceAccountReference {
	return newServiceAccountRef(v.Settings.Namespace, v.Settings.ServiceAccount)
}

func newServiceAccountRef(namespace, name string) v1beta2.ServiceAccountReference {
	return v1beta2.ServiceAccountReference{Namespace: namespace, NameReference: v1beta2.NameReference{Name: name}}
}
