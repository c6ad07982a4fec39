package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestClaimCreatedBeforeItsPoolWaitsUnmodified(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	p := newCPUPool(t, c, "10")
	namespace := c.NewNamespace(t, p.getSelectorLabels())
	const manifest = `{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePoolClaim, metadata: {name: %s, namespace: %s},
	  spec: {claim: {requests.cpu: 2000m}}}`
	history := harness.Watch[*v1beta2.ResourcePoolClaim](t, c.Client, &v1beta2.ResourcePoolClaimList{}, client.InNamespace(namespace))
	early := c.MustApply(t, fmt.Sprintf(manifest, "early", namespace))[0]
	harness.WaitUntil(t, func() error {
		if history.Count(func(claim *v1beta2.ResourcePoolClaim) bool { return len(claim.Status.Conditions) > 0 }) == 0 {
			return errors.New("the operator has not seen the claim")
		}
		return nil
	})
	p.create()
	late := c.MustApply(t, fmt.Sprintf(manifest, "late", namespace))[0]

	for _, claim := range []*unstructured.Unstructured{early, late} {
		c.WaitCondition(t, claim, v1beta2.ConditionExhausted, metav1.ConditionFalse)
		expected := "map[claim:map[requests.cpu:2000m] pool:" + p.Name + "]"
		if actual := fmt.Sprint(claim.Object["spec"]); actual != expected {
			t.Errorf("the spec of %s is %s, expected %s", claim.GetName(), actual, expected)
		}
	}
	for _, change := range history.ListChanges(t) {
		// On a slow machine creating the pool can take longer than the claim's grace period.
		ready := meta.FindStatusCondition(change.Object.Status.Conditions, v1beta2.ConditionReady)
		if ready != nil && ready.Status == metav1.ConditionFalse &&
			ready.LastTransitionTime.Sub(change.Object.CreationTimestamp.Time).Seconds() < 4 {
			t.Errorf("claim %s failed at once: %s", change.Object.Name, ready.Message)
		}
	}
}

func TestEmptyPoolNameIsTreatedAsUnset(t *testing.T) {
	t.Parallel()
	c := harness.GetSharedCluster(t)
	p := newCPUPool(t, c, "10")
	namespace := c.NewNamespace(t, p.getSelectorLabels())
	buildManifest := func(name string) string {
		return fmt.Sprintf(`{apiVersion: capsule.clastix.io/v1beta2, kind: ResourcePoolClaim, metadata: {name: %s, namespace: %s},
		  spec: {pool: "", claim: {requests.cpu: "1"}}}`, name, namespace)
	}
	c.MustApply(t, buildManifest("early"))
	p.create()
	for _, name := range []string{"early", "late"} {
		c.WaitCondition(t, c.MustApply(t, buildManifest(name))[0], v1beta2.ConditionExhausted, metav1.ConditionFalse)
		c.MustApply(t, buildManifest(name))
		claim := &v1beta2.ResourcePoolClaim{ObjectMeta: harness.NewMeta(namespace, name)}
		harness.Must(t, c.Refresh(t, claim))
		if claim.Spec.Pool != p.Name {
			t.Errorf("claim %s has spec.pool %q, expected %q", name, claim.Spec.Pool, p.Name)
		}
		for _, entry := range claim.ManagedFields {
			if entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" &&
				strings.Contains(entry.FieldsV1.String(), `"f:pool"`) {
				t.Errorf("%s manages the name that the operator chose for claim %s", entry.Manager, name)
			}
		}
	}
}
