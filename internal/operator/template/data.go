package template

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
)

const (
	keyTenant      = "tenant"
	keyNamespace   = "namespace"
	keyStatus      = "status"
	keyReplication = "replications"
)

// BuildData returns the template data with the keys tenant and namespace. A nil argument is omitted. The caller may add
// keys.
func BuildData(tenant *v1beta2.Tenant, namespace *corev1.Namespace) (map[string]any, error) {
	data := map[string]any{}
	if tenant != nil {
		fields, err := toTemplateFields(tenant, v1beta2.GroupVersion.String(), "Tenant")
		if err != nil {
			return nil, err
		}
		fields["rbac"] = buildRBACEntries(tenant)
		data[keyTenant] = fields
	}
	if namespace != nil {
		fields, err := toTemplateFields(namespace, "v1", "Namespace")
		if err != nil {
			return nil, err
		}
		data[keyNamespace] = fields
	}
	return data, nil
}

// AddReplicationData returns a copy of data with the metadata of replication, unless data already has that key. It omits what
// the operator's own writes change.
func AddReplicationData(data map[string]any, replication metav1.Object) (map[string]any, error) {
	if data[keyReplication] != nil {
		return data, nil
	}
	metadata, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&metav1.ObjectMeta{
		Name:              replication.GetName(),
		Namespace:         replication.GetNamespace(),
		UID:               replication.GetUID(),
		Generation:        replication.GetGeneration(),
		CreationTimestamp: replication.GetCreationTimestamp(),
		Labels:            replication.GetLabels(),
		Annotations:       replication.GetAnnotations(),
		OwnerReferences:   replication.GetOwnerReferences(),
	})
	if err != nil {
		return nil, fmt.Errorf("read the replication for templates: %w", err)
	}
	ensureMap(metadata, "labels")
	for _, key := range omittedReplicationAnnotations {
		delete(ensureMap(metadata, "annotations"), key)
	}
	data = maps.Clone(data)
	data[keyReplication] = map[string]any{"metadata": metadata}
	return data, nil
}

var omittedReplicationAnnotations = []string{
	corev1.LastAppliedConfigAnnotation, v1beta2.AnnotationDeclaredFields, v1beta2.AnnotationRequestedAt, v1beta2.AnnotationCapsuleTrigger,
}

// toTemplateFields converts object to its JSON form, without server-managed metadata. Labels and annotations are always
// present, so that index works on them.
func toTemplateFields(object any, apiVersion, kind string) (map[string]any, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("read the %s for templates: %w", kind, err)
	}
	fields["apiVersion"] = apiVersion
	fields["kind"] = kind
	metadata := ensureMap(fields, "metadata")
	for _, key := range []string{"uid", "resourceVersion", "generation", "ownerReferences", "managedFields"} {
		delete(metadata, key)
	}
	ensureMap(metadata, "labels")
	// The result is digested to decide whether random values are generated again, so this list is part of the storage format.
	annotations := ensureMap(metadata, "annotations")
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	delete(annotations, v1beta2.AnnotationDeclaredFields)
	return fields, nil
}

// ensureMap returns parent[key], and first sets it to an empty map if it is not a map.
func ensureMap(parent map[string]any, key string) map[string]any {
	child, ok := parent[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}

// buildRBACEntries returns the subjects with their tenant-wide roles, sorted by kind and name.
func buildRBACEntries(tenant *v1beta2.Tenant) []any {
	roles := map[v1beta2.Subject][]string{}
	for _, owner := range tenant.Spec.Owners {
		roles[owner.Subject] = append(roles[owner.Subject], owner.ClusterRoles...)
	}
	for _, owner := range tenant.Status.Owners {
		roles[owner.Subject] = append(roles[owner.Subject], owner.ClusterRoles...)
	}
	for _, binding := range tenant.Spec.AdditionalRoleBindings {
		for _, s := range binding.Subjects {
			subject := v1beta2.Subject{Kind: v1beta2.SubjectKind(s.Kind), Name: s.Name}
			if subject.Kind == v1beta2.ServiceAccountKind && s.Namespace != "" {
				subject = identity.NewServiceAccountSubject(s.Namespace, s.Name)
			}
			roles[subject] = append(roles[subject], binding.ClusterRoleName)
		}
	}
	entries := []any{}
	for _, subject := range slices.SortedFunc(maps.Keys(roles), identity.CompareSubjects) {
		names := []any{}
		for _, role := range slices.Compact(slices.Sorted(slices.Values(roles[subject]))) {
			names = append(names, role)
		}
		entries = append(entries, map[string]any{"Kind": string(subject.Kind), "Name": subject.Name, "Roles": names})
	}
	return entries
}
