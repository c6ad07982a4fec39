package ledgers

import (
	"context"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capstan-gitops/capstan/controller/operator/webhook"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
)

const (
	// ledgerWaitTimeout is how long a request waits for the initial count of a limit, or for other holds to be removed.
	ledgerWaitTimeout = webhook.Timeout / 2
	// shareWaitTimeout is longer, because a burst that fills a limit waits for the leader several times.
	shareWaitTimeout = webhook.Timeout * 7 / 10
	// cacheWaitTimeout is how long a request waits for a cached object, such as a ResourceQuota, to agree with the ledger.
	cacheWaitTimeout = time.Second
)

// retryBackoff spaces the attempts of a request whose denial is transient.
var retryBackoff = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 2, Steps: 5, Cap: 250 * time.Millisecond}

// admitRequest is the admission gate. It acquires a hold under each limit whose usage r increases.
func (c *Controller) admitRequest(ctx context.Context, r *admission.Request) ([]admission.Finding, error) {
	if !ledger.CanIncreaseUsage(r) {
		return nil, nil
	}
	start := c.clock.Now()
	backoff := retryBackoff
	for {
		denied, err := c.tryAcquireHolds(ctx, r)
		if err != nil || denied == nil {
			return nil, err
		}
		if c.clock.Since(start) >= denied.retryTimeout {
			if !r.IsDryRun() {
				denialsTotal.WithLabelValues(denied.limit.OwnerRef().Kind, denied.reason).Inc()
			}
			return denied.findings, c.checkAlreadyExists(ctx, r, denied.limit)
		}
		select {
		case <-c.clock.After(backoff.Step()):
		case <-ctx.Done():
			return denied.findings, nil
		}
		r = admission.NewRequest(c.View, r.AdmissionRequest)
	}
}

// A denial is the result of one failed attempt to acquire the holds for a request.
type denial struct {
	limit    *ledger.Limit
	findings []admission.Finding
	// reason is the label of denialsTotal.
	reason string
	// retryTimeout is the time since the first attempt after which the denial is final.
	retryTimeout time.Duration
}

func (c *Controller) tryAcquireHolds(ctx context.Context, r *admission.Request) (*denial, error) {
	deltas, denied, err := c.computeDeltas(ctx, r)
	if err != nil || denied != nil || len(deltas) == 0 {
		return denied, err
	}

	// The hold of a request that fails later blocks capacity until it expires, so run every check before acquiring any hold.
	// Acquiring a single hold is its own check.
	quotaFindings := ledger.CheckResourceQuotas(r, c.listResourceQuotas(r.Namespace), c.clock.Now())
	if len(deltas) > 1 || len(quotaFindings) > 0 || r.IsDryRun() {
		if denied, err := c.checkDeltas(ctx, r, deltas); err != nil || denied != nil {
			return denied, err
		}
	}
	if len(quotaFindings) > 0 {
		return &denial{limit: deltas[0].Limit, findings: quotaFindings, reason: "ResourceQuota", retryTimeout: cacheWaitTimeout}, nil
	}
	if r.IsDryRun() {
		return nil, nil
	}

	for i, delta := range deltas {
		denied, err := c.submitDelta(ctx, r, delta, (*ledger.Transaction).AcquireHold)
		if err != nil {
			go c.releaseHolds(context.WithoutCancel(ctx), deltas[:i+1]) // The failed write may have been stored.
			return nil, err
		}
		if denied != nil {
			c.releaseHolds(ctx, deltas[:i])
			return denied, nil
		}
	}
	return nil, nil
}

// checkDeltas returns the first denial among deltas, and acquires no hold. A denial by a cached ledger is confirmed with the stored one.
func (c *Controller) checkDeltas(ctx context.Context, r *admission.Request, deltas []ledger.UsageDelta) (*denial, error) {
	for _, delta := range deltas {
		if ledger.NewTransaction(c.store.getCached(delta.Limit.LedgerName())).Check(delta).IsAllowed() {
			continue
		}
		if denied, err := c.submitDelta(ctx, r, delta, (*ledger.Transaction).Check); err != nil || denied != nil {
			return denied, err
		}
	}
	return nil, nil
}

// submitDelta runs evaluate in the next batch of delta's ledger. It returns nil if delta is allowed.
func (c *Controller) submitDelta(
	ctx context.Context, r *admission.Request, delta ledger.UsageDelta, evaluate func(*ledger.Transaction, ledger.UsageDelta) ledger.Decision,
) (*denial, error) {
	var decision ledger.Decision
	err := c.store.update(ctx, delta.Limit.LedgerName(), func(tx *ledger.Transaction) bool {
		decision = evaluate(tx, delta)
		return !decision.IsAllowed()
	})
	if err != nil || decision.IsAllowed() {
		return nil, err
	}

	denied := &denial{limit: delta.Limit, findings: []admission.Finding{delta.Limit.BuildDenial(r, decision)}, reason: "Exceeded"}
	switch {
	case decision.Uncounted:
		denied.reason = "Uncounted"
		denied.retryTimeout = ledgerWaitTimeout
	case decision.ExceededShare != "":
		denied.reason = "Share"
		// A rule bounds the number of names that a tenant adds to such a ledger, and rules are not evaluated again after a wait.
		if delta.Limit.DefaultHard == nil {
			denied.retryTimeout = shareWaitTimeout
		}
	case decision.TooManyHolds:
		denied.reason = "Crowded"
		denied.retryTimeout = ledgerWaitTimeout
	case decision.TooLarge:
		denied.reason = "Full"
	case decision.ErrorMessage != "":
		denied.reason = "Uncounted"
	case delta.Exempt != nil:
		denied.retryTimeout = cacheWaitTimeout
	}
	return denied, nil
}

func (c *Controller) releaseHolds(ctx context.Context, deltas []ledger.UsageDelta) {
	for _, delta := range slices.Backward(deltas) {
		err := c.store.update(ctx, delta.Limit.LedgerName(), func(tx *ledger.Transaction) bool {
			tx.ReleaseHold(delta.Hold.ID)
			return true
		})
		if err != nil {
			log.FromContext(ctx).Error(err, "Failed to release a hold; it is released after the hold lifetime", "hold", delta.Hold.ID)
		}
	}
}

// checkAlreadyExists returns an AlreadyExists error if r, a denied request, creates an object that exists. Many clients depend
// on that error. Admitting r so that the API server returns it would be unsafe: the existing object can be deleted first.
func (c *Controller) checkAlreadyExists(ctx context.Context, r *admission.Request, limit *ledger.Limit) error {
	obj, _, _ := admission.Decode[metav1.PartialObjectMetadata](r)
	if r.Operation != admissionv1.Create || obj == nil || obj.GenerateName != "" {
		return nil
	}
	api := apiResource{client: c.Client, kind: schema.GroupVersionKind(r.Kind)}
	if existing, _ := c.live.getMetadata(ctx, api, obj.Namespace, obj.Name); existing != nil {
		return apierrors.NewAlreadyExists(limit.FindEvaluator(r).Resource, obj.Name)
	}
	return nil
}
