package policy

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
)

// The families of mutate[].storage, mutate[].ingress and mutate[].devices. Each kind has its own, so that only the kinds
// that a Tenant mutates are routed to the webhook.
var (
	claimEntryFamily = &family{
		ruleFields: claimTable.listRuleFields(),
		hooks:      []hook{claimMutation.newHook(claimTable.newCreateFunc(changesStorageClass))},
	}
	snapshotEntryFamily = &family{
		ruleFields: snapshotTable.listRuleFields(),
		hooks:      []hook{snapshotEntryMutation.newHook(snapshotTable.apply)},
	}
	ingressEntryFamily = &family{
		ruleFields: ingressTable.listRuleFields(),
		hooks:      []hook{ingressMutation.newHook(ingressTable.apply)},
	}
	gatewayEntryFamily = &family{
		ruleFields: gatewayTable.listRuleFields(),
		hooks:      []hook{gatewayMutation.newHook(gatewayTable.apply)},
	}
	listenerSetEntryFamily = &family{
		ruleFields: listenerSetTable.listRuleFields(),
		hooks:      []hook{listenerSetMutation.newHook(listenerSetTable.apply)},
	}
	deviceEntryFamily = &family{
		ruleFields: deviceTable.listRuleFields(),
		hooks:      []hook{deviceEntryMutation.newHook(deviceTable.newCreateFunc(changesSpec))},
	}
)

// These kinds are mutated as unstructured objects, so that every API version is covered.
var (
	snapshotEntryMutation = newMutatingStage[unstructured.Unstructured]("snapshot-mutations", admission.Match{
		Group: snapshotAPIGroup, Resources: []string{"volumesnapshots"}, Operations: admission.Create, Callers: admission.AllCallers,
	})
	listenerSetMutation = newMutatingStage[unstructured.Unstructured]("listener-set-mutations", newWriteMatch(gatewayGroup, "listenersets"))
	deviceEntryMutation = newMutatingStage[unstructured.Unstructured]("device-mutations",
		newSpecWriteMatch(resourcev1.GroupName, "resourceclaims", "resourceclaimtemplates"))
)

// newSpecWriteMatch is newWriteMatch without the updates that leave the spec unchanged.
func newSpecWriteMatch(group string, resources ...string) admission.Match {
	match := newWriteMatch(group, resources...)
	match.When = "(oldObject == null || object == null || object.?spec != oldObject.?spec)"
	return match
}

func changesSpec(obj, old *unstructured.Unstructured) bool {
	return !reflect.DeepEqual(obj.Object["spec"], old.Object["spec"])
}

func changesStorageClass(claim, old *corev1.PersistentVolumeClaim) bool {
	return !ptr.Equal(claim.Spec.StorageClassName, old.Spec.StorageClassName) ||
		claim.Annotations[corev1.BetaStorageClassAnnotation] != old.Annotations[corev1.BetaStorageClassAnnotation]
}

func getPriorityClassMutation(m *v1beta2.Mutation) *string { return m.Workloads.Classes.Priority }
func getRuntimeClassMutation(m *v1beta2.Mutation) *string  { return m.Workloads.Classes.Runtime }
func getStorageClassMutation(m *v1beta2.Mutation) *string  { return m.Storage.Classes.Storage }
func getIngressClassMutation(m *v1beta2.Mutation) *string  { return m.Ingress.Classes.Ingress }
func getGatewayClassMutation(m *v1beta2.Mutation) *string  { return m.Ingress.Classes.Gateway }

var (
	claimTable = newMutationTable(
		newFillField("storage.classes.storage", getStorageClassMutation, func(claim *corev1.PersistentVolumeClaim) []fillTarget[string] {
			isSet := claim.Spec.StorageClassName != nil || hasKey(claim.Annotations, corev1.BetaStorageClassAnnotation)
			return locateAnnotatedClass(isSet, &claim.Spec.StorageClassName, claim.Annotations, corev1.BetaStorageClassAnnotation)
		}),
		newFillField("storage.classes.attributes",
			func(m *v1beta2.Mutation) *string { return m.Storage.Classes.Attributes },
			func(claim *corev1.PersistentVolumeClaim) []fillTarget[string] {
				return locateOptional(&claim.Spec.VolumeAttributesClassName)
			}))

	ingressTable = newMutationTable(
		newFillField("ingress.classes.ingress", getIngressClassMutation, func(ingress *networkingv1.Ingress) []fillTarget[string] {
			isSet := ptr.Deref(ingress.Spec.IngressClassName, "") != "" || ingress.Annotations[ingressClassAnnotation] != ""
			return locateAnnotatedClass(isSet, &ingress.Spec.IngressClassName, ingress.Annotations, ingressClassAnnotation)
		}))

	gatewayTable = newMutationTable(
		newFillField("ingress.classes.gateway", getGatewayClassMutation, func(gateway *unstructured.Unstructured) []fillTarget[string] {
			return locateNestedString(gateway.Object, "spec", "gatewayClassName")
		}))

	listenerSetTable = newMutationTable(newFillField("ingress.listenerSets.parentRef",
		func(m *v1beta2.Mutation) *v1beta2.ParentReference { return m.Ingress.ListenerSets.ParentRef }, locateParentReference))

	snapshotTable = newMutationTable(newFillField("storage.classes.snapshot",
		func(m *v1beta2.Mutation) *string { return m.Storage.Classes.Snapshot }, locateSnapshotClass))

	deviceTable = newMutationTable(newFillField("devices.classes.device",
		func(m *v1beta2.Mutation) *string { return m.Devices.Classes.Device }, locateDeviceClasses))
)

// locateAnnotatedClass returns the target for a class that an older annotation can also name. The two must not differ.
func locateAnnotatedClass(isSet bool, location **string, annotations map[string]string, key string) []fillTarget[string] {
	return []fillTarget[string]{{isSet: isSet, set: func(name string) {
		*location = &name
		if hasKey(annotations, key) {
			annotations[key] = name
		}
	}}}
}

// setNestedField ignores a parent that is not an object, which schema validation reports next.
func setNestedField(fields map[string]any, value any, path ...string) {
	_ = unstructured.SetNestedField(fields, value, path...)
}

func getNestedField(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// locateNestedString returns the target for a field that is unset if it is absent, null or empty.
func locateNestedString(fields map[string]any, path ...string) []fillTarget[string] {
	value := getNestedField(fields, path...)
	return []fillTarget[string]{{isSet: value != nil && value != "", set: func(name string) { setNestedField(fields, name, path...) }}}
}

func locateParentReference(listenerSet *unstructured.Unstructured) []fillTarget[v1beta2.ParentReference] {
	return []fillTarget[v1beta2.ParentReference]{{
		isSet: getNestedField(listenerSet.Object, "spec", "parentRef") != nil,
		set: func(parent v1beta2.ParentReference) {
			fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&parent) // It has only strings.
			setNestedField(listenerSet.Object, fields, "spec", "parentRef")
		},
	}}
}

// locateSnapshotClass returns no target for a pre-provisioned snapshot or a member of a group snapshot, which have no class.
func locateSnapshotClass(snapshot *unstructured.Unstructured) []fillTarget[string] {
	isGroupMember := slices.ContainsFunc(snapshot.GetOwnerReferences(), isGroupSnapshotReference)
	if isGroupMember || getNestedField(snapshot.Object, "spec", "source", "volumeSnapshotContentName") != nil {
		return nil
	}
	targets := locateNestedString(snapshot.Object, "spec", "volumeSnapshotClassName")
	// Unlike in the other kinds, an empty name counts as set.
	targets[0].isSet = getNestedField(snapshot.Object, "spec", "volumeSnapshotClassName") != nil
	return targets
}

// locateDeviceClasses returns a target for each request and alternative of a ResourceClaim or a ResourceClaimTemplate.
func locateDeviceClasses(claim *unstructured.Unstructured) []fillTarget[string] {
	path := []string{"spec", "devices", "requests"}
	if claim.GetKind() == "ResourceClaimTemplate" {
		path = slices.Insert(path, 0, "spec")
	}
	var selections []map[string]any
	for _, request := range listNestedObjects(claim.Object, path...) {
		alternatives := listNestedObjects(request, "firstAvailable")
		selections = append(selections, alternatives...)
		if exactly, found := request["exactly"].(map[string]any); found {
			selections = append(selections, exactly)
		} else if len(alternatives) == 0 && claim.GroupVersionKind().Version == "v1beta1" {
			selections = append(selections, request)
		}
	}

	var targets []fillTarget[string]
	for _, selection := range selections {
		targets = append(targets, locateNestedString(selection, "deviceClassName")...)
	}
	return targets
}

// listNestedObjects returns the objects in the list at path, without copying them.
func listNestedObjects(fields map[string]any, path ...string) []map[string]any {
	items, _ := getNestedField(fields, path...).([]any)
	var objects []map[string]any
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
