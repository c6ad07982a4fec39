package simulator

import (
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/desired"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A DeleteRequest is an object to delete.
type DeleteRequest struct {
	Key    Key
	Author authenticationv1.UserInfo
	// ForwardsConfirmation is set if the author is capstan sync, which passes a confirmation in Git on to the webhook.
	ForwardsConfirmation bool
}

// Delete deletes objects of one kind in order, subject to admission. It skips those that do not exist.
func (c *Cluster) Delete(requests []DeleteRequest) []Decision {
	c.reconcileDependencies(requests[0].Key)
	decisions := make([]Decision, len(requests))
	for i, request := range requests {
		if r := c.findRecord(request.Key); r != nil {
			decisions[i] = c.deleteRecord(r, request)
		}
	}
	return decisions
}

func (c *Cluster) deleteRecord(r *record, request DeleteRequest) Decision {
	w := &write{author: request.Author, record: r, old: r}
	w.request = c.newRequest(admissionv1.Delete, w)
	if request.ForwardsConfirmation {
		c.forwardConfirmation(w)
	}
	c.runRules(admission.Validating, w)
	c.resolveRetryableDenials(w)
	if !w.IsDenied() {
		c.beginDeletion(r)
	}
	return w.Decision
}

// AdmitsDeletion reports whether the webhook would let author delete the stored object with key. It deletes nothing.
func (c *Cluster) AdmitsDeletion(key Key, author authenticationv1.UserInfo) bool {
	r := c.findRecord(key)
	if r == nil {
		return false
	}
	findings, err := c.ruleTable.Evaluate(admission.Validating, c.newRequest(admissionv1.Delete, &write{author: author, record: r, old: r}))
	return err == nil && !admission.IsDenied(findings)
}

func (c *Cluster) beginDeletion(r *record) {
	obj := c.Get(r.key)
	source := c.sources[r.key.GroupKind()]
	t, isTenant := obj.(*v1beta2.Tenant)
	switch {
	case isTenant && tenant.ShouldDeleteNamespaces(c.View.Settings, t):
		for _, ns := range view.NamespacesByTenant.Find(c.View, t.Name) {
			c.removeRecord(c.records[newNamespaceKey(ns.Name)])
		}
	case !isTenant && obj != nil && (slices.Contains(obj.GetFinalizers(), v1beta2.Finalizer) || slices.Contains(replication.Sources, source)):
		// The object stays until its controller has finalized it.
		terminating := obj.DeepCopyObject().(view.Object)
		terminating.SetDeletionTimestamp(&metav1.Time{Time: c.now})
		c.putVersioned(source, terminating)
		c.markAffected(desired.Change{Kind: source, Old: obj, New: terminating})
		c.dirty.copies = true
		return
	}
	c.removeRecord(r)
}

// forwardConfirmation annotates the Namespace in a delete request, as capstan sync does before it prunes one with confirmation.
// Argo CD does not, so its requests are evaluated against the stored annotations.
func (c *Cluster) forwardConfirmation(w *write) {
	namespace, isNamespace := c.Get(w.old.key).(*corev1.Namespace)
	if !isNamespace || !tenant.RequiresDeletionConfirmation(namespace) {
		return
	}
	confirmed := namespace.DeepCopy()
	metav1.SetMetaDataAnnotation(&confirmed.ObjectMeta, v1beta2.AnnotationConfirmPrune, "true")
	w.request.OldObject.Raw, _ = json.Marshal(confirmed) // Wire types always encode.
}
