package replication

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
)

// desiredObject is one rendered object.
type desiredObject struct {
	content
	tenant, origin string
	policy         policy
	// source is the object that it was copied from, if any.
	source objectkey.Key
	// outputs are those that it was rendered from.
	outputs []*output
	// renderID identifies one execution of an impure template.
	renderID string
	// additionalMetadata is the block's additionalMetadata, with placeholders expanded.
	additionalMetadata v1beta2.Metadata
	// merged is true if several origins or targets produced the object.
	merged bool
	// sensitive is true if the object can contain a Secret's data.
	sensitive bool
	// err prevents writing the object.
	err error
}

// setObjectMeta sets the namespace, the labels and the annotations of desired, and counts it toward the limits.
func (r *renderer) setObjectMeta(target Target, block *v1beta2.ReplicationBlock, desired *desiredObject) error {
	switch namespaced, err := r.isNamespaced(desired.kind); {
	case err != nil && r.ID.IsGlobal():
		// The kind's CRD can be one of the other desired objects, so the target as a whole must not fail.
		desired.namespace = cmp.Or(target.namespace(), desired.namespace)
		desired.err = err
		r.failedNamespaces.Insert(target.namespace())
		r.failedTenants.Insert(target.Tenant.Name)
	case err != nil:
		return err
	case !namespaced:
		desired.namespace = ""
	case target.Namespace != nil:
		desired.namespace = target.Namespace.Name
	case desired.namespace == "":
		return fmt.Errorf("under scope %s it needs metadata.namespace", r.scope)
	}
	if r.asOperator && needsAdmission(desired.kind.GroupKind()) {
		desired.err = errors.New("the operator's own writes are exempt from this kind's admission rules: " +
			"name a ServiceAccount in spec.serviceAccount")
	}
	if desired.err == nil {
		desired.err = r.validateOwnerReferences(desired)
	}

	desired.tenant = target.Tenant.Name
	desired.policy = r.resolvePolicy(block)
	desired.sensitive = desired.sensitive || desired.kind.GroupKind() == secretKind
	desired.additionalMetadata = v1beta2.Metadata{
		Labels:      target.expandMap(block.AdditionalMetadata.Labels),
		Annotations: target.expandMap(block.AdditionalMetadata.Annotations),
	}
	desired.labels = mergeInheritable(desired.labels, desired.additionalMetadata.Labels)
	desired.annotations = mergeInheritable(desired.annotations, desired.additionalMetadata.Annotations)
	if tenantName := r.view.TenantName(desired.namespace); tenantName != "" {
		maps.Copy(desired.labels, tenant.BuildObjectLabels(tenantName))
	}
	metadataSize := entrySize * (len(desired.labels) + len(desired.annotations))
	return r.recordOutput(1, desired.fieldSetSize+metadataSize)
}

// needsAdmission reports whether kind relies on admission rules from which the operator's own requests are exempt.
func needsAdmission(kind schema.GroupKind) bool {
	switch kind.Group {
	case v1beta2.GroupVersion.Group:
		return !strings.Contains(kind.Kind, "ProxySetting")
	case "admissionregistration.k8s.io", "capstan.dev":
		return true
	}
	return kind == groupkind.Namespace
}

// addObject adds desired to the result. Objects with the same key are merged unless a field has different values.
func (r *renderer) addObject(desired *desiredObject) {
	first := r.desired[desired.key()]
	if first == nil {
		r.desired[desired.key()] = desired
		return
	}
	first.merged = true
	first.outputs = append(first.outputs, desired.outputs...)
	first.sensitive = first.sensitive || desired.sensitive
	first.err = cmp.Or(first.err, desired.err)
	if first.err != nil {
		return
	}
	if first.policy.condition != desired.policy.condition {
		first.err = fmt.Errorf("%s and %s are in blocks with different values of policy.condition: produce it in one block",
			first.origin, desired.origin)
		return
	}
	first.policy = first.policy.merge(desired.policy)
	if first.source != desired.source && first.source.Name != "" && desired.source.Name != "" {
		first.err = fmt.Errorf("it has two sources, %s and %s: narrow the reference", first.source, desired.source)
		return
	}
	if first.body == "" || desired.body == "" {
		first.body = ""
		first.digest = "" // No copy matches it, so the item needs its body and the next pass renders it again.
		return
	}

	fields, conflictPath := mergeFields(first.toUnstructured().Object, desired.toUnstructured().Object)
	if conflictPath != "" {
		first.err = fmt.Errorf("%s of tenant %s and %s of tenant %s disagree on %s",
			first.origin, first.tenant, desired.origin, desired.tenant, conflictPath)
		return
	}
	merged, err := newContent(&unstructured.Unstructured{Object: fields})
	if err == nil && merged.body == first.body {
		merged.body = first.body // Share the memory.
	} else if err == nil {
		err = r.recordOutput(0, len(merged.body))
	}
	if err != nil {
		first.err = err
		return
	}
	first.renderID = cmp.Or(first.renderID, desired.renderID)
	first.source = cmp.Or(first.source, desired.source)
	if first.renderID != "" {
		merged.digest = computeDigest(first.digest, desired.digest)
	}
	first.content = *merged
}
