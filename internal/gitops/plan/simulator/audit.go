package simulator

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// An AuditBaseline is the objects of a Cluster at one time, and their audit findings.
type AuditBaseline struct {
	cluster     *Cluster
	unreadKinds sets.Set[schema.GroupKind]
	records     map[Key]*record
	objects     []audit.Object
	findings    []audit.Finding
	// rolloutTemplates has the pod template of each Argo Rollout, which another object may hold.
	rolloutTemplates map[Key]*corev1.PodTemplateSpec
}

// NewAuditBaseline audits the stored objects that filter includes. unreadKinds are those that the real cluster did not list.
func (c *Cluster) NewAuditBaseline(filter *audit.KindFilter, unreadKinds sets.Set[schema.GroupKind]) *AuditBaseline {
	var records []*record
	isIncluded := map[schema.GroupVersionKind]bool{
		// Only the metadata of a Secret is read, on which a rule's conditions would fail.
		corev1.SchemeGroupVersion.WithKind("Secret"): false,
	}
	for key, r := range c.records {
		kind := r.kind.GroupVersionKind
		if _, found := isIncluded[kind]; !found {
			isIncluded[kind] = key.Namespace != "" && filter.Includes(kind, r.kind.Resource)
		}
		if isIncluded[kind] && !r.isSimulatedPods() {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *record) int { return strings.Compare(a.key.Name, b.key.Name) })

	b := &AuditBaseline{cluster: c, unreadKinds: unreadKinds, records: maps.Clone(c.records), objects: make([]audit.Object, len(records))}
	RunInParallel(len(records), func(i int) {
		b.objects[i] = audit.Object{Object: records[i].decodeObject(), Resource: records[i].kind.Resource}
	})
	b.findings = b.evaluateObjects()
	b.rolloutTemplates = map[Key]*corev1.PodTemplateSpec{}
	for key, r := range c.records {
		if key.GroupKind() == podcontroller.RolloutKind {
			if w := c.loadWorkload(r); w != nil {
				b.rolloutTemplates[key] = w.Template
			}
		}
	}
	return b
}

// ListNewFindings returns the findings that the writes since the baseline cause. If an object was itself written, admission has
// evaluated its new content, so a finding remains only if it concerns Pods that the write may not replace.
func (b *AuditBaseline) ListNewFindings() []audit.Finding {
	var findings []audit.Finding
	for _, finding := range audit.Subtract(b.evaluateObjects(), b.findings) {
		current := b.cluster.records[finding.Key]
		isWritten := current != b.records[finding.Key]
		if isWritten && (current == nil || finding.Severity != audit.Blocked || finding.Reason == audit.ReasonResourceQuota) {
			continue
		}
		switch w := b.cluster.loadWorkload(current); {
		case w != nil && !equality.Semantic.DeepEqual(w.Template, b.getTemplate(finding.Key)):
			continue
		case w != nil && isWritten && (w.Replicas == 0 || w.IsPaused && w.RunsToCompletion):
			continue
		case w == nil && isWritten:
			finding.Severity = audit.Unknown
			finding.Message = "whether its change corrects its pods; if not, new ones are denied: " + finding.Message
		}
		findings = append(findings, finding)
	}
	return findings
}

// getTemplate returns the pod template that the workload with key has in the baseline, or nil.
func (b *AuditBaseline) getTemplate(key Key) *corev1.PodTemplateSpec {
	if key.GroupKind() == podcontroller.RolloutKind {
		return b.rolloutTemplates[key]
	}
	if w := b.cluster.loadWorkload(b.records[key]); w != nil {
		return w.Template
	}
	return nil
}

// evaluateObjects audits the objects of the baseline against the cluster's current rules, namespaces and quotas.
func (b *AuditBaseline) evaluateObjects() []audit.Finding {
	c := b.cluster
	return audit.Evaluate(audit.Input{
		View:           c.View,
		Namespaces:     view.Namespaces.List(c.View),
		Objects:        b.objects,
		LimitRanges:    slices.Concat(tenant.LimitRanges.List(c.View), tenant.LimitRanges.List(c.unmanagedView)),
		ResourceQuotas: slices.Concat(view.ResourceQuotas.List(c.View), view.ResourceQuotas.List(c.unmanagedView)),
		UnreadKinds:    b.unreadKinds,
	})
}
