package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/simulator"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// undeclaredSet has the names of the undeclared objects of one kind, and the first item that needs one.
type undeclaredSet struct {
	first *item
	names sets.Set[string]
}

// warnOfUndeclaredObjects adds one warning for each kind of which objects are assumed to exist, in any cluster.
func (r *revision) warnOfUndeclaredObjects() {
	undeclared := map[schema.GroupKind]*undeclaredSet{}
	addName := func(kind schema.GroupKind, name string, it *item) {
		if undeclared[kind] == nil {
			undeclared[kind] = &undeclaredSet{it, sets.New[string]()}
		}
		undeclared[kind].names.Insert(name)
	}
	for _, p := range r.planners {
		for _, it := range p.head.items {
			if it.hasUnknownSchema {
				addName(groupkind.CRD, it.key.GroupKind().String(), it)
			}
			for _, key := range p.listAssumedKeys(it) {
				addName(key.GroupKind(), key.String(), it)
			}
		}
	}
	for _, kind := range slices.SortedFunc(maps.Keys(undeclared), groupkind.Compare) {
		first := undeclared[kind].first
		finding := newFinding(Warning, first, describeUndeclared(kind, sets.List(undeclared[kind].names)))
		finding.isSummary = true
		first.sync.planner.report.Findings = append(first.sync.planner.report.Findings, finding)
	}
}

func describeUndeclared(kind schema.GroupKind, names []string) string {
	if kind == groupkind.CRD {
		// Every kind is named, since each is a gap in the validation.
		return fmt.Sprintf("the repository has no CRD for %s, so such objects are not validated: pass the CRDs with --crds",
			strings.Join(names, ", "))
	}
	subject := "it"
	if len(names) > 1 {
		subject = "each"
	}
	return fmt.Sprintf("the repository does not declare %s: %s may exist already%s",
		truncateNames(names), subject, undeclaredMessageSuffixes[kind])
}

// listAssumedKeys returns the undeclared objects that the item it or its pods depend on.
func (p *planner) listAssumedKeys(it *item) []objectkey.Key {
	keys := slices.Clone(it.Assumed)
	if it.Workload != nil {
		keys = append(keys, it.Workload.Assumed...)
	}
	if it.key.GroupKind() == groupkind.Namespace {
		tenant := simulator.NewKey(view.Tenants, "", it.GetLabels()[v1beta2.LabelTenant])
		if p.cluster.IsPlaceholder(tenant) {
			keys = append(keys, tenant)
		}
	}
	return keys
}

var undeclaredMessageSuffixes = map[schema.GroupKind]string{
	groupkind.Namespace: ", and its tenant, policies and quotas are unknown",
	groupkind.Tenant:    ", and its policies and quotas are unknown; if it does not, its namespaces are cordoned",
}
