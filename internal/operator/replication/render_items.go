package replication

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/namespacedefaults"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

func (r *renderer) renderNamespacedItems(target Target, block *v1beta2.ReplicationBlock) ([]*desiredObject, error) {
	if target.Namespace == nil {
		return nil, nil
	}
	var all []*desiredObject
	for i, ref := range block.NamespacedItems {
		objects, err := r.renderReference(target, ref)
		if err != nil {
			return nil, fmt.Errorf("namespacedItems[%d]: %w", i, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func (r *renderer) renderReference(target Target, ref v1beta2.SourceReference) ([]*desiredObject, error) {
	var all []*desiredObject
	sourceTarget := r.getSourceTarget(target)
	query, namespaced, err := r.buildQuery(sourceTarget, ref, r.ID.Namespace)
	if err != nil {
		return nil, err
	}
	if !namespaced {
		return nil, fmt.Errorf("%s is cluster-scoped, so it cannot be copied into namespaces", ref.Kind)
	}
	sources, err := r.readSources(query, ref)
	if err != nil {
		return nil, err
	}
	// Every target has its own kube-root-ca.crt and the like, so they are copied only if a name or a label asks for them.
	selectsUnlabelled := query.Name == "" && query.Matches(&metav1.ObjectMeta{Namespace: query.Namespace})
	droppedLabels := append(view.ListSelectorKeys(sourceTarget.expandSelector(ref.Selector)), sourceOnlyLabels...)
	for _, source := range sources {
		c, err := r.getSourceContent(source)
		if err != nil {
			return nil, err
		}
		// A selector skips copies, because copies of copies would remain after their source is deleted.
		if c.namespace == target.Namespace.Name || query.Name == "" && c.labels[v1beta2.LabelCreatedBy] == v1beta2.CreatedByReplications {
			continue
		}
		if selectsUnlabelled && namespacedefaults.Contains(c.kind.GroupKind(), c.name) {
			continue
		}
		desired := &desiredObject{content: *c, origin: "replica", source: c.key()}
		desired.labels = maps.Clone(c.labels)
		for _, key := range droppedLabels {
			delete(desired.labels, key)
		}
		all = append(all, desired)
	}
	return all, nil
}

func (r *renderer) getSourceContent(source *unstructured.Unstructured) (*content, error) {
	if cached := r.copied[source]; cached != nil {
		return cached, nil
	}
	decoded, err := newContent(source)
	if err != nil {
		return nil, err
	}
	decoded.ownerReferences = nil
	r.copied[source] = decoded
	return decoded, nil
}

func (r *renderer) renderRawItems(target Target, block *v1beta2.ReplicationBlock) ([]*desiredObject, error) {
	var all []*desiredObject
	for i, item := range block.RawItems {
		decoded := r.renderRawItem(target, string(item.Raw))
		if decoded.err != nil {
			return nil, fmt.Errorf("rawItems[%d]: %w", i, decoded.err)
		}
		origin := fmt.Sprintf("%d/raw-%d", target.Block, i)
		all = append(all, &desiredObject{content: *decoded.objects[0], origin: origin, outputs: []*output{decoded}})
	}
	return all, nil
}

// renderRawItem counts each distinct text once, because its copies share one output.
func (r *renderer) renderRawItem(target Target, item string) *output {
	if err := r.checkLimits(); err != nil {
		return &output{err: err}
	}
	// The names of tenants and namespaces need no escaping in JSON.
	text := target.expandPlaceholders(item)
	sum := sha256.Sum256([]byte(text))
	inputDigest := string(sum[:])
	if counted := r.outputs[inputDigest]; counted != nil {
		return counted
	}
	decoded := r.findOutput(inputDigest)
	if decoded == nil {
		decoded = r.produceOutput(inputDigest, func() *output {
			c, err := decodeRawItem(text)
			return &output{objects: []*content{c}, size: len(text), err: err}
		})
	}
	if err := r.recordOutput(0, decoded.size); err != nil {
		return &output{err: err}
	}
	return decoded
}

func decodeRawItem(text string) (*content, error) {
	var obj unstructured.Unstructured
	if json.Unmarshal([]byte(text), &obj.Object) != nil {
		return nil, errors.New("it is not an object")
	}
	return newContent(&obj)
}
