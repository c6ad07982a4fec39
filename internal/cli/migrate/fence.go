package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/kustomize"
)

const (
	// fenceName is the name of the ClusterRole and of the ClusterRoleBinding in kustomize.Fence.
	fenceName = "capsule-fenced"
	// exemptionName is the name of the match condition that exempts Capstan from a webhook.
	exemptionName = "capstan.dev/takeover"
	// replicationWebhookName protects Capsule's copies from everyone but Capsule, administrators included.
	replicationWebhookName = "replications.validating.projectcapsule.dev"
)

// controllerPermissions are permissions of Capsule's controllers that the fence does not grant.
var controllerPermissions = []authorizationv1.ResourceAttributes{
	{Verb: "update", Group: currentGroupVersion.Group, Resource: "tenants", Subresource: "status"},
	{Verb: "update", Group: registrationv1.GroupName, Resource: "validatingwebhookconfigurations"},
	{Verb: "impersonate", Resource: "serviceaccounts"},
	{Verb: "patch", Resource: "secrets"},
}

// fenceCapsule replaces the bindings of Capsule's ServiceAccount with the fence, a role that allows only what its webhooks need.
// The fence is applied first, so that the webhooks never lack a permission.
func (t *takeover) fenceCapsule(ctx context.Context, bindings []object) error {
	fence, err := buildFence(t.release, t.backupPath)
	if err != nil {
		return err
	}
	if err := t.applyObjects(ctx, fence); err != nil {
		return err
	}
	if err := t.deleteObjects(ctx, bindings); err != nil {
		return err
	}
	return t.waitUntilEmpty(ctx, func(ctx context.Context) ([]string, error) { return listUnfencedPermissions(ctx, t.client, t.release) })
}

// buildFence returns the ClusterRole and then the ClusterRoleBinding, which records the takeover.
func buildFence(r release, backupPath string) ([]object, error) {
	parsed, err := manifest.Parse("fence.yaml", kustomize.Fence)
	if err != nil {
		return nil, err
	}
	role, binding := parsed[0].Unstructured, parsed[1].Unstructured
	binding.SetAnnotations(map[string]string{v1beta2.AnnotationMigrationRelease: r.name, v1beta2.AnnotationMigrationBackup: backupPath})
	binding.Object["subjects"] = []any{map[string]any{"kind": rbacv1.ServiceAccountKind, "namespace": r.namespace, "name": r.serviceAccount}}
	return []object{role, binding}, nil
}

// listUnfencedPermissions describes each of controllerPermissions that Capsule still has. It uses access reviews, since a binding
// outside the release can grant one too.
func listUnfencedPermissions(ctx context.Context, c client.Client, r release) ([]string, error) {
	var messages []string
	for _, permission := range controllerPermissions {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               serviceaccount.MakeUsername(r.namespace, r.serviceAccount),
			Groups:             append(serviceaccount.MakeGroupNames(r.namespace), user.AllAuthenticated),
			ResourceAttributes: &permission,
		}}
		if err := c.Create(ctx, review); err != nil {
			return nil, fmt.Errorf("review Capsule's permissions: %w", err)
		}
		if review.Status.Allowed {
			messages = append(messages, fmt.Sprintf("Capsule may still %s %s (%s): remove that permission",
				permission.Verb, permission.Resource, review.Status.Reason))
		}
	}
	return messages, nil
}

// exemptOperator adds a match condition that excludes Capstan's requests to each of Capsule's webhooks. It lists the configurations
// again, because Capsule could rewrite them until it was fenced.
func (t *takeover) exemptOperator(ctx context.Context, _ []object) error {
	configurations, err := listWebhookConfigurations(ctx, t.client)
	if err != nil {
		return err
	}
	for _, configuration := range configurations {
		exemptions := listExemptions(configuration, t.operatorUser)
		if len(exemptions) == 0 {
			continue
		}
		patch, err := json.Marshal(map[string]any{"webhooks": exemptions})
		if err != nil {
			return err
		}
		if err := t.client.Patch(ctx, configuration, client.RawPatch(types.StrategicMergePatchType, patch)); err != nil {
			return fmt.Errorf("patch %s: %w", describeObject(configuration), err)
		}
		t.printLine("  patched %d webhook(s) of %s", len(exemptions), describeObject(configuration))
	}
	return nil
}

// An exemption is a strategic merge patch of one webhook.
type exemption struct {
	Name            string                          `json:"name"`
	MatchConditions []registrationv1.MatchCondition `json:"matchConditions"`
}

// listExemptions returns a patch for each webhook of configuration that would still receive the requests of operatorUser. The writes
// that the operator makes as a replication's ServiceAccount skip only the protection of copies, so a tenant's policies still apply.
func listExemptions(configuration object, operatorUser string) []exemption {
	var exemptions []exemption
	for _, webhook := range listItems(configuration.Object, "webhooks") {
		name := fmt.Sprint(webhook["name"])
		expression := fmt.Sprintf("request.userInfo.username != %q", operatorUser)
		if name == replicationWebhookName {
			expression += fmt.Sprintf(" && !(has(request.userInfo.extra) && %q in request.userInfo.extra)", v1beta2.ExtraReplication)
		}
		isExemption := func(condition map[string]any) bool { return condition["expression"] == expression }
		if !slices.ContainsFunc(listItems(webhook, "matchConditions"), isExemption) {
			exemptions = append(exemptions, exemption{name, []registrationv1.MatchCondition{{Name: exemptionName, Expression: expression}}})
		}
	}
	return exemptions
}

// removeCapsule deletes objects after DrainPeriod, because a webhook call that is in flight when Capsule stops is denied.
func (t *takeover) removeCapsule(ctx context.Context, objects []object) error {
	if len(t.workloads) > 0 {
		t.printLine("  waiting %v for webhook calls in flight", t.DrainPeriod)
		select {
		case <-time.After(t.DrainPeriod):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return t.deleteObjects(ctx, objects)
}

// removeFence deletes the binding last, since it marks the takeover as incomplete.
func (t *takeover) removeFence(ctx context.Context, _ []object) error {
	for _, o := range []client.Object{&rbacv1.ClusterRole{Name: fenceName}, &rbacv1.ClusterRoleBinding{Name: fenceName}} {
		if err := t.client.Delete(ctx, o); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	t.printLine("  deleted the ClusterRole and the ClusterRoleBinding %s", fenceName)
	return nil
}
