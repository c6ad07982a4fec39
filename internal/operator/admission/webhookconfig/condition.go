package webhookconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// maxSubjectsLength keeps a condition within CEL's limit of 100,000 characters.
const maxSubjectsLength = 60_000

// criticalEndpoints are deletions, status writes and evictions. Running workloads need those of the control plane.
var criticalEndpoints = listEndpoints(
	admission.Match{Group: "*", Resources: []string{"*/*"}, Operations: admission.Delete},
	admission.Match{Group: "*", Resources: []string{"*/status", "*/eviction", "*/finalize"}, Operations: admission.Create | admission.Update},
)

// A conditionBuilder converts matches to CEL. Its results are short, because the API server compiles every condition whenever a
// configuration changes, at several milliseconds for each thousand characters.
type conditionBuilder struct {
	callers map[admission.Callers]admission.Expr
}

func buildOperatorCondition(v *view.View) admission.Expr {
	return admission.In("request.userInfo.username", v.Settings.Username())
}

func newConditionBuilder(v *view.View) conditionBuilder {
	spec := &v.Configuration().Spec
	isControlPlane := admission.IsControlPlane(v.Settings)
	notOperator := admission.Not(buildOperatorCondition(v))
	isAdministrator := admission.And(admission.IsSubject(spec.Administrators), admission.Not(admission.InGroup(spec.IgnoreUserWithGroups...)))
	isProvisioner := admission.IsSubject(identity.ListRestrictedSubjects(v))
	if len(isProvisioner) > maxSubjectsLength {
		isProvisioner = admission.Not(isControlPlane)
	}
	isServiceAccount := fmt.Sprintf("request.userInfo.username.startsWith(%q)", serviceaccount.ServiceAccountUsernamePrefix)
	return conditionBuilder{callers: map[admission.Callers]admission.Expr{
		admission.GitOpsCallers:       admission.And(isAdministrator, isServiceAccount, notOperator),
		admission.ControlPlaneCallers: isControlPlane,
		admission.AllCallers:          admission.Always,
		admission.NonOperatorCallers:  notOperator,
		admission.UnprivilegedCallers: admission.And(notOperator, admission.Not(isAdministrator), admission.Not(isControlPlane)),
		admission.ProvisionerCallers:  admission.And(notOperator, admission.Not(isAdministrator), isProvisioner),
	}}
}

// buildCondition is true if a request satisfies one of matches, provided that it is to one of possible. Each class of callers and
// each When appears once.
func (b conditionBuilder) buildCondition(matches []admission.Match, possible []endpoint) admission.Expr {
	byCallers := groupBy(matches, func(m admission.Match) admission.Callers { return m.Callers })
	var alternatives []admission.Expr
	for _, callers := range slices.Sorted(maps.Keys(byCallers)) {
		isRequest := b.buildRequestCondition(byCallers[callers], possible)
		isCritical := admission.Never
		if callers == admission.AllCallers || callers == admission.NonOperatorCallers || callers == admission.ProvisionerCallers {
			isCritical = buildEndpointCondition(criticalEndpoints, listEndpoints(byCallers[callers]...))
		}
		isExempt := admission.And(isCritical, b.callers[admission.ControlPlaneCallers])
		// The caller is compared first, which ends the evaluation for most of the operator's own writes.
		alternatives = append(alternatives, admission.And(b.callers[callers], isRequest, admission.Not(isExempt)))
	}
	return admission.Or(alternatives...)
}

func (b conditionBuilder) buildRequestCondition(matches []admission.Match, possible []endpoint) admission.Expr {
	byWhen := groupBy(matches, func(m admission.Match) admission.Expr {
		return m.BuildCondition(b.callers[admission.ControlPlaneCallers])
	})
	var alternatives []admission.Expr
	for _, when := range slices.Sorted(maps.Keys(byWhen)) {
		byObject := groupBy(byWhen[when], func(m admission.Match) admission.Expr { return cmp.Or(m.ObjectCondition, admission.Always) })
		var targets []admission.Expr
		for _, isObject := range slices.Sorted(maps.Keys(byObject)) {
			targets = append(targets, admission.And(buildEndpointCondition(listEndpoints(byObject[isObject]...), possible), isObject))
		}
		alternatives = append(alternatives, admission.And(admission.Or(targets...), when))
	}
	return admission.Or(alternatives...)
}

func groupBy[K comparable](matches []admission.Match, getKey func(admission.Match) K) map[K][]admission.Match {
	groups := map[K][]admission.Match{}
	for _, m := range matches {
		key := getKey(m)
		groups[key] = append(groups[key], m)
	}
	return groups
}
