package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/gitops/application/applicationset"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

// helmResourcePolicy is the annotation whose value "keep" Argo CD treats as Delete=false.
const helmResourcePolicy = "helm.sh/resource-policy"

// removalPolicy is what Argo CD does with the objects that leave one Application.
type removalPolicy struct {
	// option is the sync option that can prevent a deletion: Prune or Delete.
	option string
	// sync has the default for option.
	sync *appSync
	// keepReason is empty if the objects are deleted.
	keepReason string
}

// findPolicy returns the policy for the objects of old, a sync of the base. isKnown is false if that depends on a source
// that only the base rendered. The removals of the parent of old must have been planned.
func (rp *removalPlanner) findPolicy(old *appSync) (policy removalPolicy, isKnown bool) {
	name := old.application.Name
	current := rp.head.getSync(old.application)
	decision, isRemoved := rp.decideApplication(old, current)
	hasFinalizer := slices.ContainsFunc(old.application.Finalizers, func(finalizer string) bool {
		return strings.HasPrefix(finalizer, applicationset.ResourcesFinalizer)
	})
	policy = removalPolicy{option: common.SyncOptionDelete, sync: old}
	switch {
	case hasFinalizer && decision == syncorder.Delete:
		// The finalizer runs even if an Application with the same name is then created.
		return policy, true
	case current != nil:
		isKnown = !current.hasFailed && !rp.newlyUnrendered.Has(sourceOwner{"Application", name})
		return removalPolicy{common.SyncOptionPrune, current, findKeepReason(old, current)}, isKnown
	case hasFinalizer:
		policy.keepReason = fmt.Sprintf("Application %s is removed but not pruned; deleting it will delete the object", name)
	default:
		policy.keepReason = fmt.Sprintf("Application %s is removed and has no finalizer, so nothing manages the object any more", name)
	}
	return policy, isRemoved
}

// decideApplication returns whether the Application of old is deleted, if it is known to be removed from what manages it.
// current is the sync with the same name in the head, or nil.
func (rp *removalPlanner) decideApplication(old, current *appSync) (decision syncorder.Decision, isRemoved bool) {
	decision, isRemoved = rp.decisions[old.declaration]
	key := old.getDeclarationKey()
	if isRemoved || current != nil && current.getDeclarationKey() == key {
		return decision, isRemoved
	}

	declaration := rp.head.getPlanner(old.application.Host).head.byKey[key]
	switch {
	case declaration == nil && old.declaration != nil && old.declaration.sync == old:
		// An Application that manages itself is still in the cluster, and prunes itself.
		policy := removalPolicy{common.SyncOptionPrune, old, findKeepReason(old, old)}
		decision, _ = policy.decideRemoval(&removal{Key: key, Object: old.declaration.Unstructured})
		return decision, true
	case declaration == nil, old.application.Generator == nil:
		return "", false
	case rp.head.hasFailed(declaration), rp.newlyUnrendered.Has(sourceOwner{key.Kind, key.Name}):
		return "", false
	}
	mode, _, _ := unstructured.NestedString(declaration.Unstructured.Object, "spec", "syncPolicy", "applicationsSync")
	if mode == "create-only" || mode == "create-update" {
		return syncorder.Keep, true
	}
	return syncorder.Delete, true
}

// findKeepReason returns why Argo CD does not prune the objects that old has and current has not, or "".
func findKeepReason(old, current *appSync) string {
	app := current.application
	policy := app.Spec.SyncPolicy
	switch {
	case getDestinationID(old.application.Cluster) != getDestinationID(app.Cluster):
		return fmt.Sprintf("Application %s now deploys to %s, so nothing manages the object any more", app.Name, app.Cluster.ID())
	case !policy.IsAutomated() || !policy.Automated.Prune:
		return fmt.Sprintf("Application %s does not prune automatically, and is OutOfSync until a manual sync prunes the object", app.Name)
	case len(app.Objects) == 0 && !app.Incomplete && !policy.Automated.AllowEmpty:
		return fmt.Sprintf("Application %s has no objects left and does not set allowEmpty, so only a manual sync prunes the object", app.Name)
	}
	return ""
}

func (policy removalPolicy) decideRemoval(r *removal) (decision syncorder.Decision, reason string) {
	value := policy.getOptionValue(r.Object)
	switch {
	case value == common.SyncValueFalse:
		return syncorder.Keep, "it is marked " + policy.option + "=" + value
	case policy.option == common.SyncOptionDelete && r.Object.GetAnnotations()[helmResourcePolicy] == "keep":
		return syncorder.Keep, "it is marked " + helmResourcePolicy + ": keep"
	case policy.keepReason != "":
		return syncorder.Keep, policy.keepReason
	case r.isCascaded && r.Key.GroupKind() == groupkind.CRD:
		return syncorder.Keep, "Argo CD does not delete a CustomResourceDefinition with its Application"
	case value == common.SyncValueConfirm && !r.Confirmed:
		return syncorder.Unconfirmed, "pruning it needs confirmation: " + syncorder.FormatConfirmationRemedy(r.Key)
	}
	return syncorder.Delete, ""
}

// getOptionValue returns the value of policy.option for object. Its annotation takes precedence over the Application.
func (policy removalPolicy) getOptionValue(object *unstructured.Unstructured) string {
	defaults := policy.sync.application.Spec.SyncPolicy.SyncOptions
	for _, option := range slices.Concat(resource.GetAnnotationCSVs(object, common.AnnotationSyncOptions), defaults) {
		if value, found := strings.CutPrefix(option, policy.option+"="); found {
			return value
		}
	}
	return ""
}

// isCascading reports whether the finalizer of the Application deletes its objects.
func (policy removalPolicy) isCascading() bool {
	return policy.option == common.SyncOptionDelete && policy.keepReason == ""
}
