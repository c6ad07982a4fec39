package policies

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/controller/operator/cluster"
	"github.com/capstan-gitops/capstan/controller/operator/webhook"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// +kubebuilder:rbac:groups=capsule.clastix.io,resources=rulestatuses,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=capsule.clastix.io,resources=rulestatuses/status,verbs=update

var ruleStatuses = cluster.GeneratedKind[*v1beta2.RuleStatus]{
	Kind:        policy.RuleStatuses,
	CopyContent: func(to, from *v1beta2.RuleStatus) { to.Spec = from.Spec },
	// With the action replace, an empty collection in a mutate entry clears the Pod's.
	DistinguishesEmpty: true,
}

// A RuleReconciler applies a Tenant's rules to a namespace and its existing objects.
type RuleReconciler struct {
	*cluster.Cluster
	webhookConfig  *webhook.ConfigReconciler
	endpointSlices lazyWatch
}

// Reconcile applies the rules of t to a namespace, and reports the result in its RuleStatus. If t is nil, it removes the
// metadata that rules have set and deletes the RuleStatus.
func (r *RuleReconciler) Reconcile(ctx context.Context, namespace string, t *v1beta2.Tenant) error {
	// The Namespace is read again, because the caller's patch to it may have failed.
	ns := view.Namespaces.Get(r.View, "", namespace)
	if ns == nil {
		return nil
	}
	rules := desired.ComputeRules(r.View, t, ns)
	if rules == nil {
		return nil
	}
	if t == nil {
		return r.removeRules(ctx, ns, rules)
	}

	// The RuleStatus must not report a rule before the API server sends its requests to the webhook.
	if len(t.Spec.Rules) > 0 && !desired.IsTenantReady(t) {
		if err := r.webhookConfig.SyncTenant(ctx, t); err != nil {
			return err
		}
	}

	applyErr := r.applyRules(ctx, ns, rules)
	err := errors.Join(rules.Err, applyErr)
	if stored := desired.GetRuleStatus(r.View, namespace); stored != nil {
		err = errors.Join(err, r.updateReport(ctx, stored, rules.BuildReport(stored, applyErr)))
	}
	return err
}

func (r *RuleReconciler) removeRules(ctx context.Context, ns *corev1.Namespace, rules *desired.Rules) error {
	if err := r.backfillNamespace(ctx, ns, rules.Metadata, rules.Previous.Managed); err != nil {
		return err
	}
	if stored := desired.GetRuleStatus(r.View, ns.Name); stored != nil {
		return r.Delete(ctx, policy.RuleStatuses, stored)
	}
	return nil
}

func (r *RuleReconciler) applyRules(ctx context.Context, ns *corev1.Namespace, rules *desired.Rules) error {
	storeState := func(state desired.BackfillState) error {
		return ruleStatuses.CreateOrUpdate(ctx, r.Cluster, rules.BuildRuleStatus(state))
	}
	if rules.Err != nil {
		return storeState(rules.BuildFinalState())
	}
	if slices.ContainsFunc(rules.Metadata.Managed, isForEndpointSlices) {
		if err := r.endpointSlices.ensureStarted(); err != nil {
			return err
		}
	}
	if !rules.NeedsBackfill() {
		// Admission maintains the metadata of the other objects, but does not see the operator's own writes to the Namespace.
		return errors.Join(r.Patch(ctx, view.Namespaces, ns, rules.Metadata.Namespace), storeState(rules.BuildFinalState()))
	}

	pending := rules.BuildPendingState()
	if err := storeState(pending); err != nil {
		return err
	}
	if err := r.backfillNamespace(ctx, ns, rules.Metadata, pending.Managed); err != nil {
		return err
	}
	return storeState(rules.BuildFinalState())
}

func (r *RuleReconciler) updateReport(ctx context.Context, stored *v1beta2.RuleStatus, report v1beta2.RuleReport) error {
	updated := stored.DeepCopy()
	updated.Status = report
	return client.IgnoreNotFound(r.UpdateStatus(ctx, policy.RuleStatuses, stored, updated))
}

// setupUnmanagedRuleStatusController reports, on each RuleStatus that a user created, that it has no effect.
func (r *RuleReconciler) setupUnmanagedRuleStatusController() error {
	return r.NewControllerBuilder("rulestatuses", &cluster.RequestQueue{GetTenant: r.GetRequestTenant}).
		For(&v1beta2.RuleStatus{}).
		Complete(cluster.NewReconciler(func(ctx context.Context, request reconcile.Request) error {
			stored := policy.RuleStatuses.Get(r.View, request.Namespace, request.Name)
			if stored == nil || stored.Name == v1beta2.ManagedRuleStatus {
				return nil
			}
			return r.updateReport(ctx, stored, desired.BuildUnmanagedRuleReport(stored))
		}))
}

// The name and the labels are Capsule's, for compatibility with its dashboards.
var ruleStatusCondition = cluster.NewGauge("capsule_rulestatus_condition",
	"Whether a condition of a RuleStatus is True.", "name", "target_namespace", "condition")

func (r *RuleReconciler) collectMetrics(sink cluster.MetricSink) {
	conditionTypes := []string{v1beta2.ConditionReady}
	for _, ruleStatus := range policy.RuleStatuses.List(r.View) {
		sink.SetConditions(ruleStatusCondition, ruleStatus.Status.Conditions, conditionTypes, ruleStatus.Name, ruleStatus.Namespace)
	}
}
