package desired

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/policy"
	"github.com/capstan-gitops/capstan/internal/operator/registry"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func buildNamespace(name, tenantName string) *corev1.Namespace {
	ns := &corev1.Namespace{Name: name, UID: types.UID(name), Labels: map[string]string{}}
	if tenantName != "" {
		ns.Labels[v1beta2.LabelTenant] = tenantName
	}
	return ns
}

// newFixture returns a View with the Tenant solar and its namespaces dev and prod.
func newFixture() (*view.View, *v1beta2.Tenant) {
	solar := &v1beta2.Tenant{Name: "solar", UID: "solar", Generation: 1}
	solar.Spec.Owners = []v1beta2.Owner{{Kind: v1beta2.UserKind, Name: "alice", ClusterRoles: []string{"admin"}}}
	v := view.New(view.DefaultSettings(), registry.Sources()...)
	v.Put(view.Tenants, solar)
	v.Put(view.Namespaces, buildNamespace("dev", "solar"))
	v.Put(view.Namespaces, buildNamespace("prod", "solar"))
	return v, solar
}

func TestComputeNamespace(t *testing.T) {
	type summary struct {
		managesResources, hasError bool
		bindingCount               int
	}
	for name, tc := range map[string]struct {
		namespace *corev1.Namespace
		expected  summary
	}{
		"a tenant's namespace gets RoleBindings":    {buildNamespace("dev", "solar"), summary{managesResources: true, bindingCount: 1}},
		"a namespace with no tenant is cleaned up":  {buildNamespace("other", ""), summary{managesResources: true}},
		"a stranded namespace keeps its resources":  {buildNamespace("other", "missing"), summary{}},
		"a reserved namespace gets no RoleBindings": {buildNamespace("kube-system", "solar"), summary{hasError: true}},
	} {
		t.Run(name, func(t *testing.T) {
			v, _ := newFixture()
			state := ComputeNamespace(v, tc.namespace)
			bindings, err := state.BuildRoleBindings(v)
			if err != nil {
				t.Fatal(err)
			}
			if actual := (summary{state.Resources != nil, state.Err != nil, len(bindings)}); actual != tc.expected {
				t.Errorf("ComputeNamespace() = %+v, expected %+v", actual, tc.expected)
			}
		})
	}
}

func TestBackfillStateKeepsPreviousMetadataUntilComplete(t *testing.T) {
	v, solar := newFixture()
	dev := view.Namespaces.Get(v, "", "dev")
	computeRules := func(label string) *Rules {
		solar.Spec.PodOptions.AdditionalMetadata.Labels = map[string]string{label: "true"}
		return ComputeRules(v, solar, dev)
	}
	first := computeRules("first")
	v.Put(policy.RuleStatuses, first.BuildRuleStatus(first.BuildFinalState()))
	if computeRules("first").NeedsBackfill() {
		t.Error("NeedsBackfill() = true for unchanged metadata")
	}

	second := computeRules("second")
	v.Put(policy.RuleStatuses, second.BuildRuleStatus(second.BuildPendingState()))
	resumed := computeRules("second")
	if !resumed.NeedsBackfill() || len(resumed.Previous.Managed) != 2 || len(resumed.BuildFinalState().Managed) != 1 {
		t.Errorf("after an interrupted backfill, rules = %+v, expected 2 previous entries and 1 final entry", resumed)
	}
}

func TestBuildTenantStatus(t *testing.T) {
	for name, tc := range map[string]struct {
		wasReady           bool
		prodErr, limitErr  error
		expectedReady      metav1.ConditionStatus
		expectedNamespaces []string
	}{
		"all namespaces are reconciled":                {false, nil, nil, metav1.ConditionTrue, []string{"dev", "prod"}},
		"a namespace is pending":                       {false, ErrNamespacePending, nil, metav1.ConditionUnknown, []string{"dev", "prod"}},
		"a namespace failed":                           {true, errors.New("denied"), nil, metav1.ConditionFalse, []string{"dev", "prod"}},
		"a limit failed":                               {true, nil, errors.New("denied"), metav1.ConditionFalse, []string{"dev", "prod"}},
		"a Ready tenant omits a new pending namespace": {true, ErrNamespacePending, nil, metav1.ConditionTrue, []string{"dev"}},
	} {
		t.Run(name, func(t *testing.T) {
			v, solar := newFixture()
			if tc.wasReady {
				solar.Status.Observe(solar.Generation, metav1.Condition{Type: v1beta2.ConditionReady, Status: metav1.ConditionTrue})
			}
			getError := func(ns *corev1.Namespace) error { return map[string]error{"prod": tc.prodErr}[ns.Name] }
			status := BuildTenantStatus(v, solar, TenantResults{GetNamespaceError: getError, LimitErr: tc.limitErr})
			if ready := status.ReadyAt(solar.Generation); ready != tc.expectedReady || !slices.Equal(status.Namespaces, tc.expectedNamespaces) {
				t.Errorf("Ready = %s with namespaces %q, expected %s with %q", ready, status.Namespaces, tc.expectedReady, tc.expectedNamespaces)
			}
		})
	}
}

func TestCordonedIsTrueOnlyOnceEnforced(t *testing.T) {
	v, solar := newFixture()
	solar.Spec.Cordoned = true
	for i, step := range []struct {
		namespaceErr, webhookErr error
		expected                 metav1.ConditionStatus
	}{
		{ErrNamespacePending, nil, metav1.ConditionUnknown},
		{nil, errors.New("not synced"), metav1.ConditionUnknown},
		{nil, nil, metav1.ConditionTrue},
		{ErrNamespacePending, errors.New("not synced"), metav1.ConditionTrue},
	} {
		getError := func(*corev1.Namespace) error { return step.namespaceErr }
		solar.Status = BuildTenantStatus(v, solar, TenantResults{GetNamespaceError: getError, WebhookErr: step.webhookErr})
		if actual := meta.FindStatusCondition(solar.Status.Conditions, v1beta2.ConditionCordoned).Status; actual != step.expected {
			t.Errorf("step %d: Cordoned = %s, expected %s", i, actual, step.expected)
		}
	}
}

func TestOwnerIsReadyOnceBound(t *testing.T) {
	v, _ := newFixture()
	owner := &v1beta2.TenantOwner{Name: "bob", Generation: 1}
	owner.Spec.Subject = v1beta2.Subject{Kind: v1beta2.UserKind, Name: "bob"}
	if ready := WithOwnerStatus(v, owner).Status.ReadyAt(1); ready != metav1.ConditionUnknown {
		t.Errorf("Ready = %s without a binding, expected Unknown", ready)
	}
	v.Put(view.ProvisionerBindings, tenant.BuildProvisionerBinding("provisioner", []v1beta2.Subject{owner.Spec.Subject}))
	if ready := WithOwnerStatus(v, owner).Status.ReadyAt(1); ready != metav1.ConditionTrue {
		t.Errorf("Ready = %s with a binding, expected True", ready)
	}
}

func TestChangeListsAffectedObjects(t *testing.T) {
	v, solar := newFixture()
	updateTenant := func(modify func(*v1beta2.Tenant)) Change {
		updated := solar.DeepCopy()
		modify(updated)
		return Change{Kind: view.Tenants, Old: solar, New: updated}
	}
	createAccount := func(labels map[string]string) Change {
		return Change{Kind: view.ServiceAccounts, New: &metav1.PartialObjectMetadata{Namespace: "dev", Name: "robot", Labels: labels}}
	}
	usageAnnotations := map[string]string{v1beta2.AnnotationPrefixCountUsed + "/pods._v1": "1"}
	allNamespaces := []string{"dev", "prod"}
	onlySolar := []string{"solar"}

	for name, tc := range map[string]struct {
		change                              Change
		expectedNamespaces, expectedTenants []string
	}{
		"a new namespace": {Change{Kind: view.Namespaces, New: buildNamespace("new", "solar")}, []string{"new"}, nil},
		"a namespace that leaves": {
			Change{Kind: view.Namespaces, Old: buildNamespace("dev", "solar"), New: buildNamespace("dev", "")}, []string{"dev"}, onlySolar,
		},
		"a Tenant's spec":              {updateTenant(func(t *v1beta2.Tenant) { t.Generation++ }), allNamespaces, onlySolar},
		"a Tenant's status":            {updateTenant(func(t *v1beta2.Tenant) { t.Status.Size++ }), nil, onlySolar},
		"a Tenant's usage annotations": {updateTenant(func(t *v1beta2.Tenant) { t.Annotations = usageAnnotations }), nil, onlySolar},
		"a ServiceAccount":             {createAccount(nil), nil, nil},
		"a promoted ServiceAccount":    {createAccount(map[string]string{v1beta2.LabelPromoteOwner: "true"}), allNamespaces, onlySolar},
		"a new class":                  {Change{Kind: policy.StorageClasses, New: policy.StorageClasses.New()}, nil, onlySolar},
		"the configuration":            {Change{Kind: view.Configurations, New: v.Configuration()}, allNamespaces, onlySolar},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := sets.List(sets.New(tc.change.ListAffectedNamespaces(v)...)); !slices.Equal(actual, tc.expectedNamespaces) {
				t.Errorf("ListAffectedNamespaces() = %q, expected %q", actual, tc.expectedNamespaces)
			}
			if actual := sets.List(sets.New(tc.change.ListAffectedTenants(v)...)); !slices.Equal(actual, tc.expectedTenants) {
				t.Errorf("ListAffectedTenants() = %q, expected %q", actual, tc.expectedTenants)
			}
		})
	}
}
