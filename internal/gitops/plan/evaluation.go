package plan

import (
	"cmp"
	"slices"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// defaultRetryLimit is how often Argo CD retries an automated sync that has no retry policy.
const defaultRetryLimit = 5

// evaluateItems adds the findings for the validation, admission and health of each item.
func (p *planner) evaluateItems() {
	items := p.head.items
	p.updateHealth(items)
	lastChanges := map[*appSync]syncorder.Step{}
	// An unhealthy pool gets no finding if one of its claims reports the cause.
	poolsWithUnhealthyClaims := sets.New[string]()
	for _, it := range items {
		if it.Changed && it.step.Phase != common.SyncPhasePostSync {
			lastChanges[it.sync] = it.step
		}
		if claim, ok := it.healthCheckedObject.(*v1beta2.ResourcePoolClaim); ok && it.isUnhealthy() {
			poolsWithUnhealthyClaims.Insert(claim.Status.Pool.Name)
		}
	}

	for _, it := range items {
		p.addFindings(Error, it, it.validationErrors)
		p.evaluateProjectDenials(it)
		p.addFindings(Warning, it, it.Warnings)
		p.addDecisionFindings(it, it.Decision)
		if it.Workload != nil {
			p.addDecisionFindings(it, it.Workload.Decision)
		}
		switch {
		case len(it.listDenials()) > 0, len(it.validationErrors) > 0:
		case it.key.GroupKind() == groupkind.Pool && poolsWithUnhealthyClaims.Has(it.key.Name):
		case it.isUnhealthy():
			p.addFinding(Error, it, "%s: %s", it.health.Status, cmp.Or(it.health.Message, "a prune deletes it, although it is declared"))
		case it.healthCheckedObject != nil && it.health != nil && it.health.Status == enginehealth.HealthStatusUnknown:
			p.addFinding(Warning, it, "its health is unknown. %s", it.health.Message)
		default:
			lastChange, hasChange := lastChanges[it.sync]
			p.evaluateWaveOrder(it, it.sync.isAwaited || hasChange && lastChange.Compare(it.step) > 0)
		}
	}
	for _, s := range p.head.syncs {
		s.evaluateRetries()
	}
}

func (p *planner) evaluateProjectDenials(it *item) {
	switch {
	case len(it.projectDenials) == 0:
	case !it.isCreateOnly(), it.Changed && p.Live != nil:
		p.addFindings(Error, it, it.projectDenials)
	case it.Changed:
		p.addFinding(Unknown, it, "whether it exists already; if not, CreateNamespace=true fails: %s", it.projectDenials[0])
	}
}

// evaluateRetries reports a sync that fails until another sync has made progress, unless Argo CD retries it without limit.
func (s *appSync) evaluateRetries() {
	index := slices.IndexFunc(s.items, func(it *item) bool { return it.blocker != nil && it.blocker.isResolved && it.blocker.failsSync })
	if index < 0 || isRoots(s) {
		return
	}
	it := s.items[index]
	const format = "the sync fails until another Application has synced, and %s. The failure: %s"
	policy := s.application.Spec.SyncPolicy
	limit := int64(defaultRetryLimit)
	if policy.Retry != nil {
		limit = policy.Retry.Limit
	}
	switch {
	case limit < 0:
	case !policy.IsAutomated():
		s.planner.addFinding(Warning, it, format, "it is not automated: sync it last", it.blocker.message)
	case limit == 0:
		s.planner.addFinding(Error, it, format, "Argo CD does not retry it: set spec.syncPolicy.retry.limit to -1", it.blocker.message)
	default:
		attempts := message.FormatCount(int(limit), "attempt")
		remedy := "Argo CD stops retrying after " + attempts + ": set spec.syncPolicy.retry.limit to -1"
		s.planner.addFinding(Warning, it, format, remedy, it.blocker.message)
	}
}

// isUnhealthy reports whether an item ends in a state that fails a sync.
func (it *item) isUnhealthy() bool {
	if it.health == nil || it.health.Status == enginehealth.HealthStatusUnknown {
		return false
	}
	return it.health.Status == enginehealth.HealthStatusDegraded || syncorder.BlocksLaterWaves(it.key.GroupKind(), it.health.Status)
}

// evaluateWaveOrder reports an item that is healthy after the sync but was denied or unhealthy at the end of its wave.
// isAwaited is set if a later wave before PostSync changes an object, or if the parent Application waits.
func (p *planner) evaluateWaveOrder(it *item, isAwaited bool) {
	switch {
	case it.blocker == nil, it.blocker.isResolved:
	case it.blocker.denied && p.awaitsCreatedNamespace(it):
		p.addFinding(Warning, it, "on a new cluster, %s cannot finish: only a later Application creates its namespace. "+
			"Move it to a later wave, or declare the Namespace", it.step)
	case it.blocker.denied:
		p.addFinding(Error, it, "%s cannot finish: the object is denied until a later wave or the prune has run. "+
			"Move it to a later wave or a separate commit. The denial: %s", it.step, it.blocker.message)
	case !isAwaited:
		// No later wave changes an object, so the sync proceeds to the prune.
	case it.blocker.argoOnly:
		p.addFinding(Warning, it, "it is Suspended when %s ends. Argo CD then starts no later wave, though capstan sync does: %s",
			it.step, it.blocker.message)
	default:
		p.addFinding(Error, it, "%s cannot finish: the object becomes Healthy only after a later wave or the prune. "+
			"Move it to a later wave. Until then: %s", it.step, it.blocker.message)
	}
}

// awaitsCreatedNamespace reports whether the item it was denied only for lack of a namespace that CreateNamespace=true
// creates. No manifest declares that namespace, so it may exist already unless the cluster was read.
func (p *planner) awaitsCreatedNamespace(it *item) bool {
	key := objectkey.New(groupkind.Namespace, "", it.key.Namespace)
	namespace := p.head.byKey[key]
	return p.Live == nil && namespace != nil && namespace.isGenerated && it.blocker.message == simulator.DescribeMissingObject(key)
}
