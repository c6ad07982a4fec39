package plan

import (
	"slices"

	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// planner plans one revision in one cluster. Input.Live is nil unless it is the state of that cluster.
type planner struct {
	Input
	clusterName string
	catalog     *apischema.Catalog
	cluster     *simulator.Cluster
	// head is the revision that is planned, and base is the one that the cluster had before. The base is planned too, by a planner
	// whose head it is.
	head, base *commit
	removals   []*removal
	// assumesImpersonation is set if an Application impersonates a ServiceAccount, and Argo CD's settings are unknown.
	assumesImpersonation bool
	// before is nil if the initial state of the cluster is unknown.
	before *clusterSnapshot
	// baseline is nil without Live.
	baseline *liveBaseline
	report   Report
}

// newSimulator returns the cluster before the first sync.
func (p *planner) newSimulator() *simulator.Cluster {
	cluster := simulator.New(p.catalog, p.getOperatorSettings().Settings, p.Now, p.mayExist)
	cluster.InstallOperator()
	if p.Live != nil {
		p.warnOfTrackingConflicts()
		cluster.Load(p.Live.objects)
		return cluster
	}
	for _, name := range slices.Concat(p.base.argoCDNamespaces, p.head.argoCDNamespaces) {
		cluster.AddNamespace(name)
	}
	return cluster
}

// evaluateCluster prunes, and then adds the final state of the cluster to the report.
func (p *planner) evaluateCluster() {
	pruned := p.pruneObjects()
	p.retryDeniedItems(p.head.items)

	p.evaluateItems()
	p.reportAutoscalers()
	p.reportMissingPermissions()
	p.lintObjects()
	if p.baseline != nil {
		p.compareWithLiveBaseline(p.baseline)
	}
	p.summarizeCluster()
	if p.before != nil {
		p.report.Changes = diffSnapshots(p.clusterName, p.before, p.takeSnapshot(), pruned)
	}
	for _, failure := range p.cluster.ListConvergenceFailures() {
		p.addFinding(Unknown, nil, "the final state of the cluster: %s", failure)
	}
	p.addAssumptions()
}

func (p *planner) hasValidBase() bool {
	return p.Base != nil && p.Base.Err == nil
}

// mayExist reports whether an object that is missing from the simulator could exist in the real cluster.
func (p *planner) mayExist(key objectkey.Key) bool {
	if p.head.byKey[key] != nil || p.base.byKey[key] != nil {
		return false
	}
	return p.Live == nil || p.head.isIncomplete || p.Live.forbiddenKinds[key.GroupKind()] != nil
}
