package simulator

import (
	"iter"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/selection"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// ledgerState has the usage under each limit that spans namespaces. Requests are never concurrent in the simulator, so there are
// no holds, and a UsageTracker is the complete state of a ledger.
type ledgerState struct {
	providers []ledger.LimitProvider
	// trackers are created on first use. The keys are the UID of the limit's owner and the limit's ID.
	trackers map[types.UID]map[string]*ledger.UsageTracker
	// trackedResources are the resources that any tracker counts.
	trackedResources sets.Set[schema.GroupResource]
}

func newLedgerState() ledgerState {
	return ledgerState{
		providers:        registry.NewLimitProviders(),
		trackers:         map[types.UID]map[string]*ledger.UsageTracker{},
		trackedResources: sets.New[schema.GroupResource](),
	}
}

// isUniquenessLimit reports whether limit reserves unique values, such as hostnames. Such a limit only decides between concurrent
// requests, which the simulator does not have: an admission rule checks the stored objects.
func isUniquenessLimit(limit *ledger.Limit) bool { return limit.DefaultHard != nil }

func (c *Cluster) listApplicableLimits(request *admission.Request) []*ledger.Limit {
	return slices.DeleteFunc(ledger.ListApplicableLimits(request, c.ledgers.providers...), isUniquenessLimit)
}

// getUsageTracker returns the usage under limit. The first call counts the records, and each later write updates the tracker.
func (c *Cluster) getUsageTracker(limit *ledger.Limit) *ledger.UsageTracker {
	owner := limit.Owner.GetUID()
	if tracker := c.ledgers.trackers[owner][limit.ID]; tracker != nil {
		return tracker
	}
	tracker := ledger.NewUsageTracker()
	evaluators := map[schema.GroupResource]*ledger.UsageEvaluator{}
	for _, evaluator := range limit.Evaluators {
		evaluators[evaluator.Resource] = evaluator
		c.ledgers.trackedResources.Insert(evaluator.Resource)
	}
	track := func(r *record) {
		if evaluator := evaluators[r.kind.GroupResource()]; evaluator != nil {
			c.trackRecord(tracker, evaluator, r)
		}
	}
	for _, ns := range selection.ListNamespaces(c.View, limit.Scope.Namespaces) {
		track(c.records[newNamespaceKey(ns.Name)])
		for r := range c.recordsByNamespace[ns.Name] {
			track(r)
		}
	}
	if limit.Scope.Cluster {
		for r := range c.recordsByNamespace[""] {
			if r.kind.GroupResource() != ledger.NamespacesResource {
				track(r)
			}
		}
	}
	if c.ledgers.trackers[owner] == nil {
		c.ledgers.trackers[owner] = map[string]*ledger.UsageTracker{}
	}
	c.ledgers.trackers[owner][limit.ID] = tracker
	return tracker
}

func (c *Cluster) trackRecord(tracker *ledger.UsageTracker, evaluator *ledger.UsageEvaluator, r *record) {
	obj := evaluator.ObjectType.New()
	if json.Unmarshal(r.json, obj) != nil {
		return // The API server would have denied it.
	}
	obj.SetUID(r.uid())
	copies := r.count
	multiplied := *evaluator
	multiplied.UsageFunc = func(obj view.Object, now time.Time) (ledger.Amounts, error) {
		amounts, err := evaluator.UsageFunc(obj, now)
		return multiplyAmounts(amounts, copies), err
	}
	tracker.Put(&multiplied, obj, c.now)
}

// listUsageTrackers yields the existing trackers that count r, each with its evaluator.
func (c *Cluster) listUsageTrackers(r *record) iter.Seq2[*ledger.UsageTracker, *ledger.UsageEvaluator] {
	return func(yield func(*ledger.UsageTracker, *ledger.UsageEvaluator) bool) {
		if !c.ledgers.trackedResources.Has(r.kind.GroupResource()) {
			return
		}
		request := c.newRequest(admissionv1.Create, &write{record: r})
		namespace := request.NamespaceObject
		if r.kind.GroupResource() == ledger.NamespacesResource {
			namespace = view.Namespaces.Get(c.View, "", r.key.Name)
		}
		for _, limit := range c.listApplicableLimits(request) {
			inScope := !request.IsNamespaced() && limit.Scope.Cluster
			if namespace != nil {
				inScope = limit.Scope.MatchesNamespace(namespace.Labels)
			}
			tracker := c.ledgers.trackers[limit.Owner.GetUID()][limit.ID]
			if tracker != nil && inScope && !yield(tracker, limit.FindEvaluator(request)) {
				return
			}
		}
	}
}

// checkLedgers denies w if it exceeds a limit, not counting the usage of the replaced records.
func (c *Cluster) checkLedgers(w *write, replaced []*record) {
	for _, limit := range w.limits {
		delta, findings := limit.ComputeDelta(w.request, c.now)
		if delta != nil {
			delta.Hold.Amounts = multiplyAmounts(delta.Hold.Amounts, w.record.count)
			findings = c.checkUsageDelta(w.request, *delta, replaced)
		}
		for _, finding := range findings {
			w.deny("%s", finding)
		}
	}
}

func (c *Cluster) checkUsageDelta(r *admission.Request, delta ledger.UsageDelta, replaced []*record) []admission.Finding {
	limit := delta.Limit
	evaluator := limit.FindEvaluator(r)
	tracker := c.getUsageTracker(limit)
	for _, old := range replaced {
		tracker.Untrack(old.uid())
		defer c.trackRecord(tracker, evaluator, old)
	}
	transaction := ledger.NewTransaction(nil)
	// ApplySnapshot fails only if the ledger is newer than the snapshot, and this ledger is empty.
	_ = transaction.ApplySnapshot(ledger.UsageSnapshot{
		Limit:   limit,
		Tracker: tracker,
		Kinds:   map[schema.GroupResource]ledger.WatchPosition{evaluator.Resource: {}},
	})
	if decision := transaction.Check(delta); !decision.IsAllowed() {
		return []admission.Finding{limit.BuildDenial(r, decision)}
	}
	return nil
}

// multiplyAmounts returns a copy of amounts multiplied by factor.
func multiplyAmounts(amounts ledger.Amounts, factor int64) ledger.Amounts {
	product := amounts.DeepCopy()
	for name, amount := range product {
		amount.Mul(factor)
		product[name] = amount
	}
	return product
}
