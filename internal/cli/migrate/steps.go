package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

const (
	stepCheck   = "check"
	stepInstall = "install"
)

// A step is an idempotent part of the takeover.
type step struct {
	name, summary string
	// predicate reports whether the step must run. It is false once the step, or a later one, has completed.
	predicate func(*state) bool
	// listDeletions returns the objects that run deletes. It may be nil.
	listDeletions func(*state) []object
	run           func(t *takeover, ctx context.Context, deletions []object) error
}

// steps keep one operator's webhooks enforcing at all times, and never let both operators' controllers write.
var steps = []step{{
	name:      stepCheck,
	summary:   "verify that nothing would be lost",
	predicate: (*state).needsFence,
	run:       (*takeover).checkCluster,
}, {
	name:      "backup",
	summary:   "save Capsule's objects, their copies and the release",
	predicate: func(s *state) bool { return !s.isStarted() },
	run:       (*takeover).writeBackup,
}, {
	name:          "fence",
	summary:       "leave Capsule only the permissions that its webhooks need",
	predicate:     (*state).needsFence,
	listDeletions: func(s *state) []object { return s.bindings },
	run:           (*takeover).fenceCapsule,
}, {
	name:      "exempt",
	summary:   "exempt Capstan's writes from Capsule's webhooks",
	predicate: func(s *state) bool { return s.needsFence() || s.needsExemption() },
	run:       (*takeover).exemptOperator,
}, {
	name:    "prepare-crds",
	summary: "check again, store every object as v1beta2, and remove the older versions",
	predicate: func(s *state) bool {
		return slices.ContainsFunc(s.definitions, (*installedDefinition).needsReplacement)
	},
	run: (*takeover).prepareCRDs,
}, {
	name:      stepInstall,
	summary:   "apply Capstan's manifests",
	predicate: func(s *state) bool { return s.needsWait() && (s.hasManifests || !s.isOperatorInstalled) },
	run:       (*takeover).installOperator,
}, {
	name:      "wait",
	summary:   "wait until Capstan has reconciled every object",
	predicate: (*state).isCapsulePresent, // It is repeated, because Capstan may have failed after an earlier wait.
	run:       (*takeover).waitForOperator,
}, {
	name:          "remove-webhooks",
	summary:       "stop sending requests to Capsule",
	predicate:     func(s *state) bool { return len(s.webhookConfigurations) > 0 },
	listDeletions: func(s *state) []object { return s.webhookConfigurations },
	run:           (*takeover).deleteObjects,
}, {
	name:          "remove-capsule",
	summary:       "let Capsule finish its requests, and delete its release",
	predicate:     func(s *state) bool { return len(s.listReleaseObjects()) > 0 },
	listDeletions: (*state).listReleaseObjects,
	run:           (*takeover).removeCapsule,
}, {
	name:      "remove-fence",
	summary:   "delete Capsule's remaining permissions",
	predicate: func(*state) bool { return true },
	run:       (*takeover).removeFence,
}}

// ListStepNames returns the names of the steps in order.
func ListStepNames() []string {
	var names []string
	for _, step := range steps {
		names = append(names, step.name)
	}
	return names
}

// A plannedStep is a step with the decisions for one state.
type plannedStep struct {
	step
	isNeeded  bool
	deletions []object
}

// planSteps returns the steps up to options.StopAfter, or none if there is nothing to take over. It returns an error if they could
// not all complete, so that a takeover does not start and then wait for an operator that nothing installs.
func planSteps(s *state, options Options) ([]plannedStep, error) {
	if !s.isStarted() && len(s.workloads) == 0 {
		return nil, checkCapsuleAbsent(s, options.CapsuleNamespace)
	}
	var planned []plannedStep
	for _, step := range steps {
		next := plannedStep{step: step, isNeeded: step.predicate(s)}
		if next.isNeeded && step.listDeletions != nil {
			next.deletions = step.listDeletions(s)
		}
		if next.isNeeded && step.name == stepInstall && !s.hasManifests && !options.DryRun {
			return nil, fmt.Errorf("the namespace %s has no Deployment %s: pass --install, or pass --stop-after prepare-crds and then "+
				"install Capstan with another tool", options.OperatorNamespace, operatorName)
		}
		planned = append(planned, next)
		if step.name == options.StopAfter {
			break
		}
	}
	if !s.hasManifests {
		return planned, nil
	}
	return planned, validateManifests(options.Manifests, options.OperatorNamespace)
}

// checkCapsuleAbsent returns an error unless s is the state after a completed takeover.
func checkCapsuleAbsent(s *state, namespace string) error {
	switch {
	case len(s.definitions) == 0:
		return errors.New("this cluster has none of Capsule's CRDs, so there is nothing to take over")
	case len(s.webhookConfigurations) > 0 || !s.isOperatorInstalled:
		return fmt.Errorf("the namespace %s has no Deployment or DaemonSet of Capsule's chart: pass --capsule-namespace", namespace)
	}
	return nil
}
