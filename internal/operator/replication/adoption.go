package replication

import (
	"errors"
	"fmt"
	"slices"

	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
	"github.com/capstan-gitops/capstan/internal/operator/condition"
)

// validateWritable returns an error if the replication may not apply to the stored object.
func (i *Item) validateWritable() error {
	if err := i.validateNotSource(); err != nil || i.Live == nil {
		return err
	}
	r := i.plan.replication
	mayAdopt := i.desired.policy.adopt || i.isResumable()
	remedy := i.desired.policy.formatAdoptRemedy()
	otherOwners := i.listOtherOwners()
	// A GlobalTenantResource needs permission to adopt an object whose content a tenant chose.
	hasApplied := i.Live.isAnnotatedBy(r.ID) || i.Live.listCopyManagers().Has(r.ID.fieldManager())
	excludesTenantContent := r.ID.IsGlobal() && !hasApplied && !i.desired.policy.adopt
	switch {
	case i.Live.terminating:
		return condition.NewWaitingError("it is terminating, and will be recreated")
	case i.Live.generated:
		return errors.New("the operator generates it for a Tenant, pool or quota: choose another name")
	case !i.Live.created && !mayAdopt && !i.isOwned():
		return fmt.Errorf("a %s object of that name exists, which no replication made: remove it, or %s",
			i.desired.kind.GroupVersion(), remedy)
	case excludesTenantContent && i.Live.fromTenantResource && len(otherOwners) == 0:
		return fmt.Errorf("a TenantResource created it: remove it, or %s", remedy)
	}
	for _, other := range otherOwners {
		if other.IsGlobal() && !r.ID.IsGlobal() {
			return fmt.Errorf("it belongs to %s: choose another name", other.describe())
		}
		if !other.IsGlobal() && excludesTenantContent {
			return fmt.Errorf("it belongs to %s: remove it there, or %s", other.describe(), remedy)
		}
	}
	return nil
}

// isResumable reports whether the block has the policy Orphan, and its replication applied and then orphaned the stored object. The
// only evidence is a field manager, which a tenant can forge, so a block with another policy does not trust it. Live must not be nil.
func (i *Item) isResumable() bool {
	id := i.plan.replication.ID
	hasManager := i.Live.findAppliedEntry(id) != nil || i.Live.findCapsuleManager(id) != ""
	return hasManager && i.desired.policy.isExplicit && i.desired.policy.orphan
}

// shouldForce reports whether an apply takes fields from other managers. capsuleManager is empty unless it takes over from Capsule.
func (i *Item) shouldForce(capsuleManager string) bool {
	policy := i.desired.policy
	switch {
	case policy.force:
		return true
	case capsuleManager == "":
		// An administrator who modified a protected copy now owns the modified fields, which are to be restored.
		return i.Live.created && i.Live.isProtectedBy(i.plan.replication.ID) && len(i.listOtherOwners()) == 0
	case policy.isExplicit && !policy.protect:
		// A field that Capsule no longer owns can have a user's value.
		return managedfields.GetAppliedFields(capsuleManager, i.Live.capsuleApplied).CoversManifest(i.buildBodyManifest().Object, nil)
	}
	return true
}

// isOwned reports whether the replication is an owner of the stored object. Live must not be nil.
func (i *Item) isOwned() bool {
	return slices.Contains(i.Live.ListOwners(i.plan.view), i.plan.replication.ID)
}

func (i *Item) listOtherOwners() []ID {
	if i.Live == nil {
		return nil
	}
	return slices.DeleteFunc(i.Live.ListOwners(i.plan.view), func(id ID) bool { return id == i.plan.replication.ID })
}

func (i *Item) isCreatedByReplication() bool { return i.Live == nil || i.Live.created }
