package migrate

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/managedfields"
)

// enforcedKinds must be Ready before Capsule's webhooks are removed: for them, Ready means that Capstan's webhook enforces the spec.
var enforcedKinds = []string{"CapsuleConfiguration", "Tenant", "ResourcePool", "GlobalResourceQuota", "CustomQuota", "GlobalCustomQuota"}

// reportedKinds must only have been reconciled. Capsule is fenced, so keeping it would not repair one that is not Ready.
var reportedKinds = []string{"TenantOwner", "ResourcePoolClaim", "TenantResource", "GlobalTenantResource"}

// An objectStatus summarizes the conditions of one object.
type objectStatus struct {
	description string
	isEnforced  bool
	// isReconciled is true if Capstan has written a condition at the current generation.
	isReconciled bool
	// ready is the Ready condition of either operator, or the zero value.
	ready metav1.Condition
}

func newObjectStatus(o object) objectStatus {
	status := objectStatus{description: describeObject(o), isEnforced: slices.Contains(enforcedKinds, o.GetKind())}
	for _, item := range listItems(o.Object, "status", "conditions") {
		var condition metav1.Condition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item, &condition); err != nil {
			continue
		}
		isReady := condition.Type == v1beta2.ConditionReady
		if isReady {
			status.ready = condition
		}
		// Any condition counts for the other kinds, since a cordoned replication keeps Capsule's Ready.
		if (isReady || !status.isEnforced) && condition.ObservedGeneration == o.GetGeneration() && isSetByOperator(o, condition.Type) {
			status.isReconciled = true
		}
	}
	return status
}

// isSetByOperator reports whether Capstan last changed a condition, according to managedFields. observedGeneration does not show that,
// because Capsule sets it too. It is true for an object without managedFields, since an update adds none.
func isSetByOperator(o object, conditionType string) bool {
	entries := o.GetManagedFields()
	path := fieldpath.MakePathOrDie("status", "conditions", fieldpath.KeyByFields("type", conditionType))
	return len(entries) == 0 || slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Manager != v1beta2.OperatorFieldManager {
			return false
		}
		fields, _ := managedfields.ParseFieldSet(entry) // An invalid entry owns no field.
		return fields.Has(append(path.Copy(), fieldpath.FieldNameElement("observedGeneration"))) ||
			fields.Has(append(path.Copy(), fieldpath.FieldNameElement("message")))
	})
}

func (s objectStatus) isReady() bool { return s.ready.Status == metav1.ConditionTrue }

func (s objectStatus) describeNotReady() string {
	if s.ready.Message == "" {
		return s.description + " is not Ready"
	}
	return s.description + " is not Ready: " + s.ready.Message
}

// listPendingCauses returns the reasons why Capsule's webhooks cannot be removed yet.
func listPendingCauses(definitions []*installedDefinition, statuses []objectStatus, ignoreNotReady bool) []string {
	var causes []string
	for _, d := range definitions {
		if d.needsReplacement() {
			causes = append(causes, fmt.Sprintf("the CRD %s has not been replaced by this version's", d.Name))
		}
	}
	for _, status := range statuses {
		switch {
		case !status.isReconciled:
			causes = append(causes, status.description+" has not been reconciled by Capstan")
		case status.isEnforced && !status.isReady() && !ignoreNotReady:
			causes = append(causes, status.describeNotReady())
		}
	}
	return causes
}

// observeStatuses returns the installed CRDs, and the statuses of their objects that are not being deleted.
func observeStatuses(ctx context.Context, c client.Client) ([]*installedDefinition, []objectStatus, error) {
	definitions, err := listDefinitions(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	var statuses []objectStatus
	for _, d := range definitions {
		kind := d.Spec.Names.Kind
		version := findVersion(&d.definition, currentGroupVersion.Version)
		if version == nil || !version.Served || !slices.Contains(enforcedKinds, kind) && !slices.Contains(reportedKinds, kind) {
			continue
		}
		err := forEachObject(ctx, c, currentGroupVersion.WithKind(kind), func(o object) error {
			if o.GetDeletionTimestamp() == nil {
				statuses = append(statuses, newObjectStatus(o))
			}
			return nil
		})
		if err != nil {
			return nil, nil, fmt.Errorf("list %s: %w", d.Name, err)
		}
	}
	return definitions, statuses, nil
}

func (t *takeover) waitForOperator(ctx context.Context, _ []object) error {
	var statuses []objectStatus
	err := t.waitUntilEmpty(ctx, func(ctx context.Context) ([]string, error) {
		definitions, observed, err := observeStatuses(ctx, t.client)
		statuses = observed
		return listPendingCauses(definitions, statuses, t.IgnoreNotReady), err
	})
	if err != nil {
		return err
	}
	for _, status := range statuses {
		if !status.isReady() {
			t.printLine("  warning: %s", status.describeNotReady())
		}
	}
	t.printLine("  Capstan has reconciled %d object(s)", len(statuses))
	return nil
}
