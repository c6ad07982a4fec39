package plan

import (
	"fmt"
	"slices"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
)

// liveBaseline has the failures of a live cluster before the commit. A plan fails only for what the commit adds to it.
type liveBaseline struct {
	audit *simulator.AuditBaseline
	// health has the health of the declared objects that the operator reconciles.
	health map[objectkey.Key]*enginehealth.HealthStatus
	// deniedWorkloads has the declared workloads whose pods are denied.
	deniedWorkloads map[objectkey.Key]*podcontroller.Workload
	// denied has the replications that lack a permission, and the autoscalers that cannot reach their minimum with their targets.
	denied sets.Set[objectkey.Key]
}

// captureLiveBaseline must run after the live objects are loaded, and before the commit is applied.
func (p *planner) captureLiveBaseline() *liveBaseline {
	b := &liveBaseline{
		audit:           p.cluster.NewAuditBaseline(audit.NewKindFilter(p.Live.tenants), sets.KeySet(p.Live.forbiddenKinds)),
		health:          map[objectkey.Key]*enginehealth.HealthStatus{},
		deniedWorkloads: map[objectkey.Key]*podcontroller.Workload{},
		denied:          sets.KeySet(p.listMissingPermissions()),
	}
	for _, it := range p.head.items {
		b.deniedWorkloads[it.key] = p.cluster.FindDeniedWorkload(it.key)
		if stored := p.cluster.Get(it.key); stored != nil {
			b.health[it.key] = p.runHealthCheck(stored)
		}
	}
	for _, autoscaler := range p.cluster.ListAutoscalers() {
		if len(autoscaler.Denials) > 0 {
			b.denied.Insert(autoscaler.Key, autoscaler.Target)
		}
	}
	return b
}

// hasSameFailure reports whether the item it, whose manifest is admitted, fails in the way that it does without the commit.
func (b *liveBaseline) hasSameFailure(it *item) bool {
	if b.denied.Has(it.key) && !it.Changed {
		return true
	}
	// A workload may differ in other fields, or leave its replicas to an autoscaler, and still ask for the same pods.
	if stored := b.deniedWorkloads[it.key]; stored != nil && it.Workload != nil {
		desired := podcontroller.NewWorkload(it.decoded.Value)
		hasSameTemplate := desired != nil && equality.Semantic.DeepDerivative(desired.Template, stored.Template)
		return !it.Changed || hasSameTemplate && it.Workload.Pods <= stored.Replicas
	}
	before := b.health[it.key]
	if before == nil || !it.isUnhealthy() || before.Status != it.health.Status {
		return false
	}
	// The messages of a pool and of a claim are not compared, because they have the pool's free amounts, which any commit may change.
	// A claim that waits only because of the commit has an error of its own.
	kind := it.key.GroupKind()
	return kind == groupkind.Pool || kind == groupkind.Claim && !it.Changed || before.Message == it.health.Message
}

// compareWithLiveBaseline turns the errors that the cluster already has into warnings, and adds the findings for the existing
// objects that the commit puts in violation. It must run after the items have their findings.
func (p *planner) compareWithLiveBaseline(b *liveBaseline) {
	for i := range p.report.Findings {
		finding := &p.report.Findings[i]
		if finding.Severity != Error || finding.Key == nil {
			continue
		}
		if it := p.head.byKey[*finding.Key]; it != nil && it.decoded != nil && !it.IsDenied() && b.hasSameFailure(it) {
			finding.Severity = Warning
			finding.Message += " (the cluster has this problem without the commit)"
		}
	}
	for _, finding := range slices.DeleteFunc(b.audit.ListNewFindings(), p.isReportedByItem) {
		p.addAuditFinding(finding)
	}
}

// isReportedByItem reports whether the evaluation of a declared workload has already given the cause of finding.
func (p *planner) isReportedByItem(finding audit.Finding) bool {
	it := p.head.byKey[finding.Key]
	if it == nil {
		return false
	}
	isRuleWarning := finding.Severity == audit.Audited && finding.Reason != audit.ReasonPodSecurity
	return it.IsDenied() || it.Workload != nil && (it.Workload.IsDenied() || isRuleWarning)
}

// addAuditFinding locates finding at the changed manifest that most likely causes it: its Tenant, or else its Namespace.
func (p *planner) addAuditFinding(finding audit.Finding) {
	result := Finding{Severity: Warning, Key: &finding.Key, Origin: Origin{Cluster: p.clusterName}}
	result.Message = "it exists in the cluster: " + finding.Message
	switch {
	case finding.Severity == audit.Blocked && p.head.incompleteNamespaces.Has(finding.Namespace):
		result.Severity = Unknown
		result.Message = "whether a source that was not rendered updates it; if not, its new pods are denied: " + finding.Message
	case finding.Severity == audit.Blocked:
		result.Severity = Error
		result.Message = fmt.Sprintf("it has %s in the cluster, and new ones would be denied: %s",
			message.FormatCount(finding.Pods, "pod"), finding.Message)
	case finding.Severity == audit.Unknown:
		result.Severity = Unknown
		result.Message = finding.Message
	}

	namespaceKey := objectkey.New(groupkind.Namespace, "", finding.Namespace)
	for _, key := range []objectkey.Key{namespaceKey, objectkey.New(groupkind.Tenant, "", finding.Tenant)} {
		if it := p.head.byKey[key]; it != nil && it.Changed {
			result.Position = it.Position
			result.Origin = it.sync.origin
		}
	}
	p.report.Findings = append(p.report.Findings, result)
}
