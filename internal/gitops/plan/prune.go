package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// pruneEarly deletes the removed objects that may block waveItems. Argo CD prunes before it applies, and `capstan sync`
// prunes claims early if another claim lacks capacity.
func (p *planner) pruneEarly(waveItems []*item) {
	candidates := filter(p.removals, func(r *removal) bool { return r.isPending() && r.Key.Namespace != "" })
	if len(candidates) == 0 {
		return
	}
	progress := syncorder.Progress{HasWaitingClaim: slices.ContainsFunc(waveItems, p.isWaitingClaim)}
	hasDenial := slices.ContainsFunc(waveItems, func(it *item) bool { return len(it.listDenials()) > 0 })
	toDelete := filter(candidates, func(r *removal) bool {
		if isRoots(r.item.sync) {
			return len(syncorder.SelectDeletions([]syncorder.Removal{r.Removal}, progress)) > 0
		}
		return (hasDenial || progress.HasWaitingClaim) && !r.item.hasOption(common.SyncOptionPruneLast)
	})
	if len(toDelete) > 0 {
		p.deleteObjects(toDelete)
		p.retryDeniedItems(waveItems)
	}
}

func (p *planner) isWaitingClaim(it *item) bool {
	kind := it.key.GroupKind()
	if kind != groupkind.Claim || !p.cluster.Has(it.key) {
		return false
	}
	p.updateHealth([]*item{it})
	return syncorder.IsWaitingClaim(kind, it.IsDenied(), it.health)
}

// pruneObjects deletes the objects that the base declares and the head does not. Unlike a sync, it also does so if the head
// could not be applied, so that one run finds every error.
func (p *planner) pruneObjects() []PrunedObject {
	impacts := make([]string, len(p.removals))
	for i, r := range p.removals {
		impacts[i] = p.describePruneImpact(r.Key)
	}

	// A claim may be in use by pods that a later deletion terminates, so a denied deletion is retried once.
	for range 2 {
		p.deleteObjects(filter(p.removals, (*removal).isPending))
	}

	pruned := make([]PrunedObject, len(p.removals))
	for i, r := range p.removals {
		pruned[i] = PrunedObject{Cluster: p.clusterName, Key: r.Key}
		pruned[i].Action, pruned[i].Reason = p.evaluateRemoval(r, impacts[i])
	}
	return pruned
}

// deleteObjects deletes the objects of removals in order, and records the results.
func (p *planner) deleteObjects(removals []*removal) {
	for batch := range syncorder.BatchByKind(removals, func(r *removal) schema.GroupKind { return r.Key.GroupKind() }) {
		requests := make([]simulator.DeleteRequest, len(batch))
		for i, r := range batch {
			s := r.item.sync
			requests[i] = simulator.DeleteRequest{Key: r.Key, Author: s.author, ForwardsConfirmation: isRoots(s) && !isArgoCD(s.author.Username)}
		}
		for i, decision := range p.cluster.Delete(requests) {
			batch[i].result = &decision
		}
	}
}

// isArgoCD recognises Argo CD by the name of its ServiceAccount, such as argocd-application-controller or argocd-manager.
func isArgoCD(username string) bool {
	_, name, _ := serviceaccount.SplitUsername(username)
	return strings.Contains(name, "argocd")
}

// evaluateRemoval adds the findings for r. impact is the result of describePruneImpact before the deletion.
func (p *planner) evaluateRemoval(r *removal, impact string) (action PruneAction, reason string) {
	// The finding has no line number, because that would refer to the base revision.
	it := &item{sync: r.item.sync, key: r.Key}
	it.File = r.item.File
	if r.result != nil {
		p.addDecisionFindings(it, *r.result)
	}

	switch {
	case r.result != nil && r.result.IsDenied():
		return Denied, strings.Join(r.result.Denials, "; ")
	case r.Decision == syncorder.Keep:
		return Kept, r.Reason
	case r.Decision == syncorder.Delete:
		return Deleted, p.evaluateDeletion(it, r, impact)
	case impact == "":
		p.addFinding(Error, it, "%s, and %s", r.describeCause(), r.Reason)
	default:
		p.addFinding(Error, it, "%s, which %s; %s", r.describeCause(), impact, r.Reason)
	}
	return NeedsConfirmation, impact
}

// evaluateDeletion adds an error if the deletion of r is destructive and was not confirmed, and returns its description.
func (p *planner) evaluateDeletion(it *item, r *removal, impact string) string {
	if impact == "" && isApplication(r.item.sync) && syncorder.RequiresPruneConfirmation(r.Key.GroupKind()) {
		impact = "destroys what Git cannot restore"
	}
	if impact != "" && !r.Confirmed {
		remedy := syncorder.FormatConfirmationRemedy(r.Key)
		if r.successor != nil {
			remedy = "mark it Prune=false,Delete=false in an earlier commit, " + remedy
		}
		p.addFinding(Error, it, "%s, which %s; a sync prunes it without confirmation: %s", r.describeCause(), impact, remedy)
	}
	switch {
	case !r.isCascaded && r.successor == nil:
		return impact
	case impact == "":
		return r.describeCause()
	}
	return r.describeCause() + ", which " + impact
}

// describePruneImpact describes the effect on namespaces of deleting key, or returns "" if there is none.
func (p *planner) describePruneImpact(key objectkey.Key) string {
	if key.GroupKind() == groupkind.Namespace {
		return "deletes the namespace and all its objects"
	}
	switch object := p.cluster.Get(key).(type) {
	case *v1beta2.Tenant:
		if tenant.ShouldDeleteNamespaces(p.cluster.View.Settings, object) && len(object.Status.Namespaces) > 0 {
			return "deletes " + formatNamespaces(object.Status.Namespaces)
		}
		stranded := slices.DeleteFunc(slices.Clone(object.Status.Namespaces), p.isNamespacePruned)
		if len(stranded) > 0 {
			return "strands " + formatNamespaces(stranded) + ", cordoned and without their owners' access"
		}
	case *v1beta2.ResourcePool:
		unlimited := slices.DeleteFunc(slices.Clone(object.Status.Namespaces), func(name string) bool {
			return p.isNamespacePruned(name) || p.isLimitedByOtherPools(object, view.Namespaces.Get(p.cluster.View, "", name))
		})
		if len(unlimited) > 0 {
			return "lifts the limits of " + formatNamespaces(unlimited)
		}
	}
	return ""
}

func (p *planner) isRemoved(key objectkey.Key) bool {
	return p.base.isDeclared(key) && !p.head.isDeclared(key)
}

func (p *planner) isNamespacePruned(name string) bool {
	key := simulator.NewKey(view.Namespaces, "", name)
	return p.isRemoved(key) && !syncorder.HasOption(p.base.byKey[key].Unstructured, syncorder.OptionPruneFalse)
}

// isLimitedByOtherPools reports whether the retained pools limit every resource of prunedPool in namespace.
func (p *planner) isLimitedByOtherPools(prunedPool *v1beta2.ResourcePool, namespace *corev1.Namespace) bool {
	others := pool.ListSelecting(p.cluster.View, namespace.Labels)
	for name := range prunedPool.Spec.Quota.Hard {
		limitsResource := func(other *v1beta2.ResourcePool) bool {
			_, found := other.Spec.Quota.Hard[name]
			return found && !p.isRemoved(simulator.NewKey(pool.Pools, "", other.Name))
		}
		if !slices.ContainsFunc(others, limitsResource) {
			return false
		}
	}
	return true
}

func formatNamespaces(names []string) string {
	return fmt.Sprintf("%s (%s)", message.FormatCount(len(names), "namespace"), truncateNames(names))
}
