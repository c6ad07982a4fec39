package tenant

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func TestRoleBindingNamesMatchCapsule(t *testing.T) {
	tenant := newTenant(t, `
owners:
  - {kind: Group, name: team-a, clusterRoles: [admin], labels: {from: owner, kept: "yes"}}
  - {kind: ServiceAccount, name: "system:serviceaccount:ci:deployer", clusterRoles: [admin]}
  - {kind: ServiceAccount, name: malformed, clusterRoles: [admin]}
additionalRoleBindings:
  - {clusterRoleName: admin, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: team-a}], labels: {from: binding}}`)
	bindings, err := BuildRoleBindings(newView(tenant), tenant, newNamespace("solar-dev", nil))
	if err == nil || !strings.Contains(err.Error(), "malformed") {
		t.Errorf("expected an error that names the malformed owner, got %v", err)
	}
	var actual []string
	for _, b := range bindings {
		actual = append(actual, strings.TrimSpace(b.Name+" "+b.Labels["from"]+" "+b.Labels["kept"]))
	}
	if diff := cmp.Diff([]string{"capsule:managed:704c6030fa7a5ac8 binding yes", "capsule:managed:a24611d47ea346d5"}, actual); diff != "" {
		t.Errorf("BuildRoleBindings (-expected +actual):\n%s", diff)
	}
}

func TestListOwnersMergesAllSources(t *testing.T) {
	tenant := newTenant(t, `
owners: [{kind: User, name: listed, clusterRoles: [view]}]
permissions: {matchOwners: [{}]}`)
	v := newView(tenant)
	v.Put(view.Configurations, parseYAML[v1beta2.CapsuleConfiguration](t, `
metadata: {name: default}
spec:
  administrators: [{kind: Group, name: platform}]
  allowServiceAccountPromotion: true
  rbac: {administrationClusterRoles: [deleter], promotionClusterRoles: [maker]}`))
	v.Put(view.TenantOwners, parseYAML[v1beta2.TenantOwner](t,
		`{metadata: {name: a, labels: {any: label}}, spec: {kind: User, name: listed, clusterRoles: [edit, view]}}`))
	v.Put(view.TenantOwners, parseYAML[v1beta2.TenantOwner](t,
		`{metadata: {name: b}, spec: {kind: User, name: unlabelled, clusterRoles: [edit]}}`))
	v.Put(view.Namespaces, newNamespace("solar-dev", nil))
	for _, namespace := range []string{"solar-dev", "elsewhere"} {
		labels := map[string]string{v1beta2.LabelPromoteOwner: "true"}
		v.Put(view.ServiceAccounts, &serviceAccountMetadata{Namespace: namespace, Name: "robot", Labels: labels})
	}
	expected := *parseYAML[[]v1beta2.Owner](t, `
- {kind: Group, name: platform, clusterRoles: [deleter]}
- {kind: ServiceAccount, name: "system:serviceaccount:solar-dev:robot", clusterRoles: [maker]}
- {kind: User, name: listed, clusterRoles: [view, edit]}`)
	if diff := cmp.Diff(expected, ListOwners(v, tenant)); diff != "" {
		t.Errorf("ListOwners (-expected +actual):\n%s", diff)
	}
}

func TestValidateReportsFieldPath(t *testing.T) {
	for _, tc := range []struct{ field, spec string }{
		{"spec.owners[0].name", `owners: [{kind: User, name: ""}]`},
		{"spec.owners[0].clusterRoles[0]", `owners: [{kind: User, name: a, clusterRoles: [a/b]}]`},
		{"spec.owners[0].labels", `owners: [{kind: User, name: a, labels: {a: "b c"}}]`},
		{
			"spec.permissions.matchOwners[0].matchExpressions[0].operator",
			`permissions: {matchOwners: [{matchExpressions: [{key: a, operator: Is}]}]}`,
		},
		{
			"spec.additionalRoleBindings[0].subjects[0].name",
			`additionalRoleBindings: [{clusterRoleName: view, subjects: [{kind: ServiceAccount, name: "system:serviceaccount:a:b"}]}]`,
		},
		{
			"spec.rules[0].permissions.bindings[0].subjects[0].kind",
			`rules: [{permissions: {bindings: [{clusterRoleName: view, subjects: [{kind: Robot, name: a}]}]}}]`,
		},
		{
			"spec.rules[0].permissions.promotions[0].selector.matchLabels",
			`rules: [{permissions: {promotions: [{selector: {matchLabels: {"a b": c}}}]}}]`,
		},
		{"spec.nodeSelector", `nodeSelector: {zone: "a,b=c"}`},
		{"spec.namespaceOptions.forbiddenAnnotations.deniedRegex", `namespaceOptions: {forbiddenAnnotations: {deniedRegex: "["}}`},
		{"spec.namespaceOptions.requiredMetadata.labels[env]", `namespaceOptions: {requiredMetadata: {labels: {env: "*"}}}`},
		{
			"spec.namespaceOptions.additionalMetadata.labels[a]",
			`namespaceOptions: {additionalMetadata: {labels: {a: "{{ namespace }} b"}}}`,
		},
		{
			"spec.namespaceOptions.additionalMetadataList[0].annotations[a]",
			`namespaceOptions: {additionalMetadataList: [{annotations: {a: "{{ tenant.owner }}"}}]}`,
		},
		{
			"spec.namespaceOptions.additionalMetadataList[0].annotations[odd]",
			`namespaceOptions: {additionalMetadataList: [{annotations: {odd: "{{ namespace }"}}]}`,
		},
		{"spec.limitRanges.items[0].limits[0].type", `limitRanges: {items: [{limits: [{type: Box}]}]}`},
		{
			"spec.networkPolicies.items[0].ingress[0].from[0].ipBlock.cidr",
			`networkPolicies: {items: [{ingress: [{from: [{ipBlock: {cidr: everywhere}}]}]}]}`,
		},
		{"spec.resourceQuotas.items[0].hard[pods]", `resourceQuotas: {items: [{hard: {pods: "-1"}}]}`},
	} {
		findings := Validate(newTenant(t, tc.spec))
		if !admission.IsDenied(findings) || findings[0].Field.String() != tc.field {
			t.Errorf("%s: got %v", tc.field, findings)
		}
	}
	withJSON := newTenant(t, `namespaceOptions: {additionalMetadata: {annotations: {json: '{"a":{"b":"{{namespace}}"}}'}}}`)
	if findings := Validate(withJSON); len(findings) > 0 {
		t.Errorf("JSON in an annotation must not count as a placeholder, got %v", findings)
	}
	if findings := Validate(&v1beta2.Tenant{Name: strings.Repeat("a", 64)}); !admission.IsDenied(findings) {
		t.Error("a name of 64 characters must be denied")
	}
}

func TestTenantWarnings(t *testing.T) {
	tenant := newTenant(t, `
limitRanges: {items: [{limits: []}]}
storageClasses: {allowedRegex: fast}
namespaceOptions:
  forbiddenLabels: {denied: [guarded]}
  additionalMetadataList: [{namespaceSelector: {matchLabels: {guarded: a, open: b}}}]`)
	tenant.Name = "solar.eu"
	var actual []string
	for _, f := range slices.Concat(listWarnings(newView(tenant), tenant), listDeprecationWarnings(tenant)) {
		actual = append(actual, f.Field.String())
	}
	expected := []string{
		"metadata.name", "spec.namespaceOptions.additionalMetadataList[0].namespaceSelector",
		"spec.limitRanges", "spec.namespaceOptions.additionalMetadataList", "spec.namespaceOptions.forbiddenLabels",
		"spec.storageClasses.allowedRegex",
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("warnings (-expected +actual):\n%s", diff)
	}
}

func TestTruncatedStatusKeepsFailedNamespaces(t *testing.T) {
	tenant := newTenant(t, `{}`)
	var namespaces []*corev1.Namespace
	for i := range 5000 {
		namespaces = append(namespaces, newNamespace(fmt.Sprintf("solar-%04d", i), nil))
	}
	status := BuildStatus(newView(tenant), tenant, namespaces, nil, func(ns *corev1.Namespace) metav1.Condition {
		if ns.Name == "solar-4999" {
			return metav1.Condition{Type: v1beta2.ConditionReady, Status: metav1.ConditionFalse}
		}
		return metav1.Condition{Type: v1beta2.ConditionReady, Status: metav1.ConditionTrue}
	})
	encoded, err := yaml.Marshal(status)
	last := status.Spaces[len(status.Spaces)-1].Name
	if err != nil || status.Size != 5000 || len(encoded) > 1<<20 || last != "solar-4999" {
		t.Errorf("size %d, %d bytes, last space %s, err %v", status.Size, len(encoded), last, err)
	}
}

func TestPromotionsCannotExceedStatusSizeLimit(t *testing.T) {
	tenant := newTenant(t, `{permissions: {}, rules: [{permissions: {promotions: [{clusterRoles: [view]}]}}]}`)
	v := newView(tenant)
	config := v.Configuration()
	config.Spec.AllowServiceAccountPromotion = true
	v.Put(view.Configurations, config)
	var namespaces []*corev1.Namespace
	for i := range 10_000 {
		namespaces = append(namespaces, newNamespace(fmt.Sprintf("solar-%057d", i), nil))
	}
	v.Put(view.Namespaces, namespaces[0])
	for i := range 2000 {
		labels := map[string]string{v1beta2.LabelPromoteOwner: "true", v1beta2.LabelPromote: fmt.Sprint(i < 5)}
		v.Put(view.ServiceAccounts, &serviceAccountMetadata{Namespace: namespaces[0].Name, Name: fmt.Sprintf("%0250d", i), Labels: labels})
	}
	for _, count := range []int{1000, len(namespaces)} {
		status := BuildStatus(v, tenant, namespaces[:count], nil, func(*corev1.Namespace) metav1.Condition {
			return metav1.Condition{Type: v1beta2.ConditionReady, Status: metav1.ConditionTrue, Reason: v1beta2.ReasonSucceeded}
		})
		encoded, err := json.Marshal(status)
		isSizeInRange := maxSpacesBytes <= len(encoded) && len(encoded) <= maxStatusBytes
		if err != nil || !isSizeInRange || len(status.Namespaces) != count || len(status.Owners) == 0 {
			t.Errorf("%d namespaces: %d bytes, %d names, %d owners, err %v", count, len(encoded), len(status.Namespaces), len(status.Owners), err)
		}
	}
}
