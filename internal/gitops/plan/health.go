package plan

import (
	"strings"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func newHealthStatus(code enginehealth.HealthStatusCode, message string) *enginehealth.HealthStatus {
	return &enginehealth.HealthStatus{Status: code, Message: message}
}

// updateHealth recomputes the health of items from the state of the simulator.
func (p *planner) updateHealth(items []*item) {
	simulator.RunInParallel(len(items), func(i int) { items[i].health = p.getItemHealth(items[i]) })
}

func (p *planner) getItemHealth(it *item) *enginehealth.HealthStatus {
	key := it.key
	if it.decoded != nil {
		key = it.decoded.Key
	}
	switch {
	case !it.isSent && len(it.validationErrors) == 0:
		return nil // It is a SyncFail hook, which is not simulated.
	case !p.cluster.Has(key):
		return newHealthStatus(enginehealth.HealthStatusMissing, "")
	case !p.cluster.IsOperatorKind(key):
		return p.predictExternalHealth(it)
	}

	stored := p.cluster.Get(key)
	if stored == it.healthCheckedObject {
		return it.health
	}
	it.healthCheckedObject = stored
	// Only a Healthy result is reusable, because any other depends on what the revision declares.
	old := p.base.byKey[it.key]
	if old != nil && old.healthCheckedObject == stored && old.health != nil && old.health.Status == enginehealth.HealthStatusHealthy {
		return old.health
	}
	status := p.runHealthCheck(stored)
	if status != nil && status.Status != enginehealth.HealthStatusHealthy {
		if cause := p.findUndeclaredDependency(stored); cause != "" {
			return newHealthStatus(enginehealth.HealthStatusUnknown, cause)
		}
	}
	return status
}

func (p *planner) runHealthCheck(stored view.Object) *enginehealth.HealthStatus {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
	if err != nil {
		return newHealthStatus(enginehealth.HealthStatusUnknown, err.Error())
	}
	return p.HealthChecker.GetHealth(&unstructured.Unstructured{Object: content})
}

// predictExternalHealth returns the health of an item whose status the operator does not write.
func (p *planner) predictExternalHealth(it *item) *enginehealth.HealthStatus {
	workload := it.Workload
	switch {
	case workload == nil && it.key.Group == "" && it.key.Kind == "Pod":
		return newHealthStatus(enginehealth.HealthStatusHealthy, "Admitted")
	case workload == nil:
		// If the check reports Healthy for a manifest without a status, it does not depend on a controller.
		status := p.HealthChecker.GetHealth(it.Unstructured)
		if status == nil || status.Status == enginehealth.HealthStatusHealthy {
			return status
		}
		return newHealthStatus(enginehealth.HealthStatusUnknown, "Depends on a controller that plan does not run")
	case it.key.Kind == "CronJob", it.key.Kind == "ReplicationController":
		return nil // These kinds have no health check.
	case workload.Paused:
		return newHealthStatus(enginehealth.HealthStatusSuspended, "Paused")
	case !workload.IsDenied() && it.key.GroupKind() == podcontroller.RolloutKind:
		return newHealthStatus(enginehealth.HealthStatusUnknown, describeAdmittedPods(workload)+"; its steps are not simulated")
	case !workload.IsDenied():
		return newHealthStatus(enginehealth.HealthStatusHealthy, describeAdmittedPods(workload))
	case !it.Changed && workload.Running >= workload.Pods:
		return newHealthStatus(enginehealth.HealthStatusHealthy, "Its pods keep running, but could not be replaced")
	}
	return newHealthStatus(enginehealth.HealthStatusProgressing, strings.Join(workload.Denials, "; "))
}

func describeAdmittedPods(workload *simulator.WorkloadResult) string {
	return message.FormatCount(int(workload.Pods), "pod") + " admitted"
}

// findUndeclaredDependency returns a message that names a dependency of stored that may exist only in the real cluster,
// where it could make stored healthy. It returns "" if there is none.
func (p *planner) findUndeclaredDependency(stored view.Object) string {
	var dependencies []objectkey.Key
	if namespace := stored.GetNamespace(); namespace != "" {
		dependencies = append(dependencies,
			simulator.NewKey(view.Namespaces, "", namespace),
			simulator.NewKey(view.Tenants, "", p.cluster.View.TenantName(namespace)))
	}
	if claim, ok := stored.(*v1beta2.ResourcePoolClaim); ok {
		if claim.Status.Pool.Name != "" {
			return ""
		}
		poolsAreUnknown := p.Live == nil && !p.head.hasKind(groupkind.Pool) && !p.base.hasKind(groupkind.Pool)
		if claim.Spec.Pool == pool.Unassigned && p.head.isIncomplete {
			return "Depends on a ResourcePool, which a source that was not rendered may declare"
		}
		if claim.Spec.Pool == pool.Unassigned && poolsAreUnknown {
			return "Depends on a ResourcePool, and the repository declares none"
		}
		dependencies = append(dependencies, simulator.NewKey(pool.Pools, "", claim.Spec.Pool))
	}
	if r := toReplication(stored); r != nil {
		if r.IsPaused() {
			return ""
		}
		if result := p.cluster.GetReplicationResult(r); result.Blocked {
			dependencies = append(dependencies, result.Missing...)
		}
	}

	for _, key := range dependencies {
		if p.isAssumed(key) {
			return "Depends on " + key.String() + ", which the repository does not declare"
		}
	}
	return ""
}

// isAssumed reports whether the object with key is missing from the input but may exist in the real cluster.
func (p *planner) isAssumed(key objectkey.Key) bool {
	return key.Name != "" && p.mayExist(key) && (!p.cluster.Has(key) || p.cluster.IsPlaceholder(key))
}

func toReplication(stored view.Object) *replication.Replication {
	switch stored.(type) {
	case *v1beta2.TenantResource, *v1beta2.GlobalTenantResource:
		return replication.FromObject(stored)
	}
	return nil
}
