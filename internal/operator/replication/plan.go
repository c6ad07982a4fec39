package replication

import (
	"cmp"
	"maps"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

var (
	// isolationKinds isolate a namespace or limit its resources.
	isolationKinds = sets.New(
		schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"},
		schema.GroupKind{Kind: "ResourceQuota"},
		schema.GroupKind{Kind: "LimitRange"},
	)
	// bindingKinds grant access.
	bindingKinds = sets.New(
		schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"},
		schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"},
	)
)

// A Plan is the state of one reconcile: an Item for each object, and the errors so far.
type Plan struct {
	// Items has the desired objects and the other owned objects, in apply order.
	Items []*Item
	// targetErrors has the errors that belong to no item.
	targetErrors []*PlanError

	view        *view.View
	replication *Replication
	rendered    *RenderResult
	// isCapsuleUser is true if the ServiceAccount is a Capsule user, whose writes a cordon denies.
	isCapsuleUser bool
	polled        sets.Set[string]
	// unlistedKinds could not be listed, so they may still have copies.
	unlistedKinds []schema.GroupKind
	sources       map[schema.GroupKind]*sourceIndex
}

// NewPlan matches the rendered objects with the stored objects in inventory.
func NewPlan(v *view.View, r *Replication, rendered *RenderResult, inventory Inventory) *Plan {
	p := &Plan{view: v, replication: r, rendered: rendered, polled: inventory.Polled, targetErrors: slices.Clone(rendered.errs)}
	if account, err := r.ResolveServiceAccount(v); err == nil {
		user := authenticationv1.UserInfo{
			Username: serviceaccount.MakeUsername(account.Namespace, account.Name),
			Groups:   serviceaccount.MakeGroupNames(account.Namespace),
		}
		p.isCapsuleUser = identity.ClassifyCaller(v, user).Class == identity.CapsuleUser
	}
	if rendered.targetSet.Err != nil {
		p.targetErrors = append(p.targetErrors, &PlanError{Subject: "tenant", Err: rendered.targetSet.Err})
	}
	for _, kind := range r.Status.Kinds {
		if err := inventory.ListErrors[KindNamespace{Kind: schema.GroupKind(kind)}]; err != nil {
			p.targetErrors = append(p.targetErrors, &PlanError{Subject: "list " + kind.String(), Err: err})
			p.unlistedKinds = append(p.unlistedKinds, schema.GroupKind(kind))
		}
	}

	items := map[objectkey.Key]*Item{}
	for key, desired := range rendered.desired {
		err := cmp.Or(desired.err, inventory.getListError(key))
		items[key] = &Item{plan: p, Key: key, Live: inventory.Objects[key], Err: err, desired: desired}
	}
	for key, live := range inventory.Objects {
		if items[key] == nil && !live.terminating && isNamespaceActive(v, key.Namespace) && slices.Contains(live.ListOwners(v), r.ID) {
			items[key] = &Item{plan: p, Key: key, Live: live}
		}
	}
	for key, entry := range r.listAppliedItems() {
		if err := inventory.getListError(key); err != nil && isNamespaceActive(v, key.Namespace) {
			items[key] = cmp.Or(items[key], &Item{plan: p, Key: key, Err: err})
			items[key].statusEntry = &entry
		} else if item := items[key]; item != nil && item.Live != nil && !item.Live.isAnnotatedBy(r.ID) && item.isOwned() {
			item.statusEntry = &entry
		}
	}
	p.Items = slices.SortedFunc(maps.Values(items), func(a, b *Item) int { return a.Key.Compare(b.Key) })
	for _, item := range p.Items {
		item.skipped = p.shouldSkip(item)
		item.recordedDeletion = item.findRecordedDeletion()
		item.condition = item.findCachedCondition()
	}
	p.indexSources()
	p.reuseRenderIDs()
	return p
}

// shouldSkip reports whether an object must be neither written nor pruned.
func (p *Plan) shouldSkip(item *Item) bool {
	if item.desired != nil && p.isDeferred(item) {
		return true
	}
	if item.Live == nil || p.replication.IsTerminating() {
		return false
	}
	annotation := item.Live.ownerAnnotations[p.replication.ID]
	rendered := p.rendered
	// The desired objects of a target that failed to render are unknown.
	unknown := rendered.failedNamespaces.Has(item.Key.Namespace)
	if p.replication.scope != v1beta2.ReplicatePerNamespace || item.Key.Namespace == "" {
		unknown = rendered.failedTenants.Has(annotation.Tenant) ||
			len(rendered.failedTenants) > 0 && (annotation.Merged || annotation.Tenant == "")
	}
	if item.desired != nil {
		return unknown && annotation.Merged
	}
	// A stranded namespace keeps its workloads and its isolation, but its bindings are pruned.
	stranded := rendered.targetSet.stranded.Has(item.Key.Namespace) ||
		rendered.targetSet.missingTenants.Has(annotation.Tenant) && !rendered.targetSet.Namespaces.Has(item.Key.Namespace)
	return unknown || stranded && !bindingKinds.Has(item.Key.GroupKind())
}

// isDeferred reports whether a deferred target can add fields to a desired object, which must not be written without them.
func (p *Plan) isDeferred(item *Item) bool {
	if p.replication.scope == v1beta2.ReplicatePerNamespace && item.Key.Namespace != "" {
		return p.rendered.deferredNamespaces.Has(item.Key.Namespace)
	}
	return p.rendered.deferredTenants.Has(item.desired.tenant) || item.desired.merged && len(p.rendered.deferredTenants) > 0
}

// reuseRenderIDs keeps the stored output of an impure template if all of its objects are up to date. Otherwise all are
// written from one new run, so that related values, such as a key and its certificate, match. An item with a condition
// always gets the new run, since its condition decides when it is written.
func (p *Plan) reuseRenderIDs() {
	siblings := map[string][]*Item{}
	for _, item := range p.Items {
		if item.desired != nil {
			item.renderID = item.desired.renderID
		}
		if item.renderID != "" && !item.hasCondition() {
			siblings[item.renderID] = append(siblings[item.renderID], item)
		}
	}
	for newRenderID, items := range siblings {
		setRenderID := func(value string) {
			for _, item := range items {
				item.renderID = value
			}
		}
		if first := items[0].Live; first != nil {
			setRenderID(first.ownerAnnotations[p.replication.ID].RenderID)
		}
		if slices.ContainsFunc(items, func(item *Item) bool { return item.Live == nil || !item.matchesLive() }) {
			setRenderID(newRenderID)
		}
	}
}

// listApplies returns the desired items that need a write, or the result of their condition.
func (p *Plan) listApplies() []*Item {
	var items []*Item
	for _, item := range p.Items {
		if item.needsConditionResult() || item.desired != nil && item.nextWrite() != nil {
			items = append(items, item)
		}
	}
	return items
}

// listRemovals returns the items to prune or release. It must be called after the applies: an object of isolationKinds is
// kept while an apply of its kind in its namespace fails, and every object is kept while an apply is deferred.
func (p *Plan) listRemovals() []*Item {
	if p.hasDeferredItems() {
		return nil
	}
	failed := sets.New[KindNamespace]()
	for _, item := range p.Items {
		if item.desired != nil && item.Err != nil && isolationKinds.Has(item.Key.GroupKind()) {
			failed.Insert(GetKindNamespace(item.Key))
		}
	}
	var items []*Item
	for _, item := range slices.Backward(p.Items) {
		if item.desired == nil && !failed.Has(GetKindNamespace(item.Key)) && item.nextWrite() != nil {
			items = append(items, item)
		}
	}
	return items
}

// Kinds returns the kinds that have or will have copies. They must be stored in the status before the first write, or a
// crash could orphan copies.
func (p *Plan) Kinds() []metav1.GroupKind {
	kinds := sets.New(p.unlistedKinds...)
	for _, item := range p.Items {
		exists := item.Live != nil && item.isCopy() || item.statusEntry != nil && item.Err != nil
		_, hasFailed := p.rendered.cache.failures[item.Key]
		mayBeCreated := item.desired != nil && (item.Err == nil || item.attempted || hasFailed)
		if exists || mayBeCreated {
			kinds.Insert(item.Key.GroupKind())
		}
	}
	var sorted []metav1.GroupKind
	for kind := range kinds {
		sorted = append(sorted, metav1.GroupKind(kind))
	}
	slices.SortFunc(sorted, func(a, b metav1.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return sorted
}

// Errors returns the errors of the targets and the items.
func (p *Plan) Errors() []*PlanError {
	errs := slices.Clone(p.targetErrors)
	for _, item := range p.Items {
		if item.Err != nil {
			errs = append(errs, item.wrapError())
		}
	}
	return errs
}

// CanFinalize reports whether the replication is terminating and its finalizer can be removed. A copy that could not be released
// blocks that only if the garbage collector would then delete it: the annotations of a deleted replication have no effect.
func (p *Plan) CanFinalize() bool {
	r := p.replication
	isBlocking := func(item *Item) bool {
		isCollected := item.Live != nil && slices.ContainsFunc(item.Live.ownerReferences, r.isReferencedBy) && !r.isOrphaningCopies()
		return item.Err != nil && (item.shouldPrune() || isCollected && item.recordedDeletion != "")
	}
	return r.IsTerminating() && p.IsComplete() && (len(p.targetErrors) == 0 || !r.mayPrune()) && !slices.ContainsFunc(p.Items, isBlocking)
}
