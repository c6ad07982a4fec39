package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
)

// markIncompleteSyncs reports the failures of the graph, and records where objects may be missing from it.
func (r *revision) markIncompleteSyncs() {
	for _, s := range r.syncs[1:] {
		if s.application.Err != nil {
			s.hasFailed = true
			s.addErrorFindings(s.application.Err)
		}
		if s.hasFailed || s.application.Incomplete {
			s.markIncomplete()
		}
	}
	for _, failure := range r.graph.Errors {
		r.getSync(failure.Parent).addObjectFinding(Error, failure.Object, failure.Cause.Error())
	}
	hasUnknownDestination := func(source application.NotRendered) bool { return source.Kind != "Application" }
	if len(r.graph.Errors) > 0 || slices.ContainsFunc(r.graph.NotRendered, hasUnknownDestination) {
		for _, p := range r.planners {
			p.head.isIncomplete = true
		}
	}
}

func (s *appSync) markIncomplete() {
	s.isIncomplete = true
	s.planner.head.isIncomplete = true
	s.planner.head.incompleteNamespaces.Insert(s.namespace)
}

// hasFailed reports whether set, an ApplicationSet, could not be expanded.
func (r *revision) hasFailed(set *item) bool {
	return slices.ContainsFunc(r.graph.Errors, func(failure *application.Error) bool { return failure.Object.Position == set.Position })
}

// sourceOwner identifies the object that refers to a source.
type sourceOwner struct{ kind, name string }

// unrenderedSourceID identifies a source that was not rendered, in every revision.
type unrenderedSourceID struct {
	sourceOwner
	message string
}

func getUnrenderedSourceID(source application.NotRendered) unrenderedSourceID {
	return unrenderedSourceID{sourceOwner{source.Kind, source.Name}, source.Message}
}

// findNewlyUnrendered returns the owners of the sources that r does not render, except of those that base did not render either.
func (r *revision) findNewlyUnrendered(base *revision) sets.Set[sourceOwner] {
	baseIDs := sets.New[unrenderedSourceID]()
	for _, source := range base.graph.NotRendered {
		baseIDs.Insert(getUnrenderedSourceID(source))
	}
	owners := sets.New[sourceOwner]()
	for _, source := range r.graph.NotRendered {
		if id := getUnrenderedSourceID(source); !baseIDs.Has(id) {
			owners.Insert(id.sourceOwner)
		}
	}
	return owners
}

// reportUnknownObjects adds a finding if policy may delete objects of old, a sync of the base, that were not rendered.
func (policy removalPolicy) reportUnknownObjects(p *planner, old *appSync) {
	switch {
	case !old.isIncomplete, policy.keepReason != "":
	case policy.isCascading():
		p.addFinding(Warning, nil, "the finalizer of the removed Application %s deletes objects that the plan cannot list, "+
			"because its source in the base was not rendered", old.application.Name)
	case !policy.sync.isIncomplete:
		policy.sync.addFinding(Unknown, "what it prunes, because its source in the base was not rendered")
	}
}

// warnOfUnrenderedRemovals warns of each deleted ApplicationSet or Flux object that has a source which base did not render.
func (p *planner) warnOfUnrenderedRemovals(base *revision) {
	owners := sets.New[sourceOwner]()
	for _, source := range base.graph.NotRendered {
		if source.Kind != "Application" {
			owners.Insert(sourceOwner{source.Kind, source.Name})
		}
	}
	for _, r := range p.removals {
		if r.Decision == syncorder.Delete && owners.Has(sourceOwner{r.Key.Kind, r.Key.Name}) {
			p.addFinding(Warning, nil, "deleting %s may delete objects that the plan cannot list, "+
				"because its source in the base was not rendered", r.Key)
		}
	}
}

// reportUncheckedRoots adds an error if the input has only Argo CD's own objects, and a source that may have others was not
// rendered. The plan would otherwise pass every commit, as it does if the Git remote is not the repoURL of the root Application.
func (r *revision) reportUncheckedRoots() {
	isChecked := func(it *item) bool { return !slices.Contains(application.Kinds, it.key.GroupKind()) && !it.isGenerated }
	hasCheckedItems := func(p *planner) bool { return slices.ContainsFunc(p.head.items, isChecked) }
	if len(r.graph.NotRendered) > 0 && !slices.ContainsFunc(r.planners, hasCheckedItems) {
		r.planners[0].addFinding(Error, nil, "nothing that the Applications deploy was rendered, so nothing is checked: "+
			"make a source available, or pass the directories that they deploy as paths")
	}
}

// mayBeClaimedElsewhere reports whether denial is for a lack of pool capacity that a source which was not rendered may claim.
func (p *planner) mayBeClaimedElsewhere(namespace, denial string) bool {
	if !p.head.isIncomplete || !strings.Contains(denial, simulator.PoolRemedy) {
		return false
	}
	return p.head.incompleteNamespaces.Has(namespace) || len(pool.Claims.ListInNamespace(p.cluster.View, namespace)) == 0
}

// downgradeDenials turns the denials of decision that depend on a source that was not rendered into unknowns.
func (p *planner) downgradeDenials(namespace string, decision *simulator.Decision) {
	denials := decision.Denials
	decision.Denials = nil
	for _, denial := range denials {
		if p.mayBeClaimedElsewhere(namespace, denial) {
			decision.Unknowns = append(decision.Unknowns, "whether a source that was not rendered claims capacity for it; if not, "+denial)
		} else {
			decision.Denials = append(decision.Denials, denial)
		}
	}
}

func (r *revision) listNotRendered() []NotRendered {
	var sources []NotRendered
	for _, source := range r.graph.NotRendered {
		sources = append(sources, NotRendered{
			Key:      objectkey.Key{Kind: source.Kind, Name: source.Name},
			Position: source.Position,
			Reason:   source.Message,
		})
	}
	return sources
}
