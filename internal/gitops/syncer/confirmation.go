package syncer

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
)

const confirmationRollbackTimeout = 10 * time.Second

// pruneObject deletes live. The operator's webhook cannot see a confirmation on the command line or on another object,
// so a tenant's Namespace is first annotated with it.
func (c *cluster) pruneObject(ctx context.Context, it *item, live *unstructured.Unstructured) error {
	if it.key.GroupKind() != groupkind.Namespace || !tenant.RequiresDeletionConfirmation(live) {
		return c.deleteObject(ctx, it, live)
	}
	// Unlike "true", the object's key does not confirm the deletion for a later sync, if this one is killed before the delete.
	precondition := metav1.Preconditions{ResourceVersion: new(live.GetResourceVersion())}
	confirmed, err := c.patchConfirmation(ctx, it, new(it.key.String()), precondition)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsForbidden(err):
		return c.deleteObject(ctx, it, live) // Only a GitOps identity needs the annotation.
	case err != nil:
		return err
	}
	err = c.deleteObject(ctx, it, confirmed)
	if err == nil {
		return nil
	}

	var previous *string
	if value, found := live.GetAnnotations()[v1beta2.AnnotationConfirmPrune]; found {
		previous = &value
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), confirmationRollbackTimeout)
	defer cancel()
	_, rollbackErr := c.patchConfirmation(ctx, it, previous, metav1.Preconditions{UID: new(live.GetUID())})
	if rollbackErr != nil && !apierrors.IsNotFound(rollbackErr) {
		return errors.Join(err, fmt.Errorf("restore the annotation %s: %w", v1beta2.AnnotationConfirmPrune, rollbackErr))
	}
	return err
}

// patchConfirmation sets the confirm-prune annotation to value, or removes it if value is nil.
func (c *cluster) patchConfirmation(
	ctx context.Context, it *item, value *string, preconditions metav1.Preconditions,
) (*unstructured.Unstructured, error) {
	type metadata struct {
		metav1.Preconditions
		Annotations map[string]*string `json:"annotations"`
	}
	annotations := map[string]*string{v1beta2.AnnotationConfirmPrune: value}
	return c.patchMetadata(ctx, it.newResourceClient(), it.key.Name, metadata{preconditions, annotations}, nil)
}
