package simulator

import (
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
)

// A Decision is the response to one request.
type Decision struct {
	Denials, Warnings []string
	// Unknowns are denials that depend on unknown state of the real cluster. The request is treated as allowed.
	Unknowns []string
	// Assumed lists the missing objects that the request needs and that are assumed to exist.
	Assumed []Key
}

// IsDenied reports whether the request fails.
func (d Decision) IsDenied() bool { return len(d.Denials) > 0 }

func (d *Decision) deny(format string, args ...any) {
	d.Denials = append(d.Denials, fmt.Sprintf(format, args...))
}

// A Result is the result of applying one object.
type Result struct {
	Decision
	// Changed is false if the stored object already matched the manifest.
	Changed bool
	// Workload is nil unless the object is a workload and is stored.
	Workload *WorkloadResult
}

// A write is the state of one request. Evaluating it does not modify the cluster.
type write struct {
	Decision
	author      authenticationv1.UserInfo
	object      *apischema.Object // nil for a delete
	record, old *record
	// request is nil if there is nothing to send.
	request *admission.Request
	// limits are the limits across namespaces that count the object.
	limits []*ledger.Limit
	// retryableDenials are the denials that a missing object may have caused.
	retryableDenials []string
}

// An ApplyRequest is an object to apply.
type ApplyRequest struct {
	Object *apischema.Object
	Author authenticationv1.UserInfo
	// CreateOnly leaves an existing object unchanged.
	CreateOnly bool
}

// Apply applies objects of one kind in order, as a GitOps tool does.
func (c *Cluster) Apply(requests []ApplyRequest) []Result {
	c.reconcileDependencies(requests[0].Object.Key)
	for _, request := range requests {
		c.addPlaceholderTenant(request.Object, request.Author)
	}
	writes := make([]*write, len(requests))
	workloads := make([]*workload, len(requests))
	evaluate := func(i int) {
		writes[i] = c.evaluateApply(requests[i])
		if !writes[i].IsDenied() {
			workloads[i] = c.evaluateWorkload(writes[i])
		}
	}
	// Rules read only the View, so objects of a kind that is not in it can be evaluated in parallel.
	_, sequential := c.sources[requests[0].Object.Key.GroupKind()]
	if !sequential {
		RunInParallel(len(requests), evaluate)
	}
	results := make([]Result, len(requests))
	for i := range requests {
		if sequential {
			evaluate(i)
		}
		w := writes[i]
		c.commitWrite(w)
		results[i] = Result{Decision: w.Decision, Changed: w.request != nil || w.IsDenied()}
		if !w.IsDenied() && workloads[i] != nil {
			results[i].Workload = c.rollOutWorkload(workloads[i])
		}
	}
	return results
}

func (c *Cluster) evaluateApply(request ApplyRequest) *write {
	obj := request.Object
	w := &write{author: request.Author, object: obj, record: newRecord(obj), old: c.findRecord(obj.Key)}
	w.record.lastApplied = newLastApplied(obj)
	if w.old == nil || !request.CreateOnly && c.mergeUpdate(w) {
		c.evaluateWrite(w)
	}
	return w
}

// evaluateWrite runs admission for a create or an update, except for quotas.
func (c *Cluster) evaluateWrite(w *write) {
	if namespace := w.record.key.Namespace; namespace != "" && !c.requireObject(&w.Decision, newNamespaceKey(namespace)) {
		return
	}
	operation := admissionv1.Update
	if w.old == nil {
		operation = admissionv1.Create
		c.runBuiltInMutators(w)
		if w.IsDenied() {
			return
		}
	}
	w.request = c.newRequest(operation, w)
	c.runRules(admission.Mutating, w)
	if w.IsDenied() {
		return
	}
	w.record.json = w.request.Object.Raw
	w.record.typed = w.request.GetDecoded(w.record.typed)
	c.runRules(admission.Validating, w)
	c.checkPodSecurity(w)
	c.checkLimitRanges(w)
	w.limits = c.listApplicableLimits(w.request)
}

func (c *Cluster) newRequest(operation admissionv1.Operation, w *write) *admission.Request {
	r := w.record
	raw := admissionv1.AdmissionRequest{
		Kind:      metav1.GroupVersionKind(r.kind.GroupVersionKind),
		Resource:  metav1.GroupVersionResource{Group: r.kind.Group, Version: r.kind.Version, Resource: r.kind.Resource},
		Namespace: r.key.Namespace,
		Name:      r.key.Name,
		Operation: operation,
		UserInfo:  w.author,
	}
	if r.key.GroupKind() == groupkind.Namespace {
		raw.Namespace = raw.Name
	}
	if operation != admissionv1.Delete {
		raw.Object.Raw = r.json
	}
	if w.old != nil {
		raw.OldObject.Raw = c.getCurrentJSON(w.old)
	}
	request := admission.NewRequest(c.View, raw)
	if r.typed != nil {
		request.SetDecoded(r.typed)
	}
	return request
}

func (c *Cluster) runRules(phase admission.Phase, w *write) {
	findings, err := c.ruleTable.Evaluate(phase, w.request)
	if err != nil {
		w.deny("the webhook cannot evaluate the request: %v", err)
	}
	w.addFindings(findings)
}

func (w *write) addFindings(findings []admission.Finding) {
	for _, finding := range findings {
		switch {
		case finding.Severity == admission.Warning:
			w.Warnings = append(w.Warnings, finding.String())
		case finding.Severity != admission.Denial:
		case finding.AccessReview != nil:
			w.Unknowns = append(w.Unknowns, fmt.Sprintf("whether RBAC lets %s %s %s; if not, it is denied: %s",
				w.author.Username, finding.AccessReview.Verb, finding.AccessReview.Resource, finding))
		case finding.Retryable:
			w.retryableDenials = append(w.retryableDenials, finding.String())
		default:
			w.Denials = append(w.Denials, finding.String())
		}
	}
}

// commitWrite stores w unless it is denied or exceeds a quota.
func (c *Cluster) commitWrite(w *write) {
	c.resolveRetryableDenials(w)
	if w.request == nil || w.IsDenied() {
		return
	}
	c.checkQuotas(w, nil)
	if !w.IsDenied() {
		c.storeRecord(w.record)
	}
}
