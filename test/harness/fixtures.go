package harness

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

var invalidNameCharacters = regexp.MustCompile(`[^a-z0-9]`)

// NewName returns a random name derived from the test's name, short enough to take a suffix. It has no hyphen, so it is
// also a valid namespace prefix for a tenant.
func NewName(t testing.TB) string {
	prefix := invalidNameCharacters.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), "")
	return prefix[:min(len(prefix), 16)] + rand.String(6)
}

// NewMeta returns an ObjectMeta. namespace is empty for a cluster-scoped object.
func NewMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// NewResourceList builds a list from name and quantity pairs: NewResourceList("requests.cpu", "2", "pods", "10").
func NewResourceList(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := 0; i < len(pairs); i += 2 {
		list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
	}
	return list
}

// NewPod returns a Pod with one container. requests are pairs as for NewResourceList: NewPod(namespace, "web", "cpu",
// "500m").
func NewPod(namespace, name string, requests ...string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: NewMeta(namespace, name), Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name:      "main",
		Image:     "registry.k8s.io/pause:3.10",
		Resources: corev1.ResourceRequirements{Requests: NewResourceList(requests...)},
	}}}}
}

// NewNamespace creates a namespace outside any tenant, and waits until its default ServiceAccount exists.
func (c *Cluster) NewNamespace(t testing.TB, labels map[string]string) string {
	t.Helper()
	name := NewName(t)
	c.MustCreate(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	c.waitDefaultServiceAccount(t, name)
	return name
}

func (c *Cluster) waitDefaultServiceAccount(t testing.TB, namespace string) {
	t.Helper()
	WaitUntil(t, func() error { return c.Refresh(t, &corev1.ServiceAccount{ObjectMeta: NewMeta(namespace, "default")}) })
}

// Tenant is a ready tenant.
type Tenant struct {
	Name string
	// Object is the Tenant as it was last read.
	Object *v1beta2.Tenant
	// Owner impersonates the user <name>-owner.
	Owner *Client
	// Namespaces are <name>-0, <name>-1 and so on.
	Namespaces []string
}

// NewTenant creates a Tenant with one owner and namespaceCount namespaces, and waits until it is Ready with all of them.
// mutators modify the Tenant before it is created.
func (c *Cluster) NewTenant(t testing.TB, namespaceCount int, mutators ...func(*v1beta2.Tenant)) *Tenant {
	t.Helper()
	object := &v1beta2.Tenant{ObjectMeta: NewMeta("", NewName(t))}
	for _, mutate := range mutators {
		mutate(object)
	}
	owner := v1beta2.Subject{Kind: v1beta2.UserKind, Name: object.Name + "-owner"}
	object.Spec.Owners = append([]v1beta2.Owner{{Subject: owner}}, object.Spec.Owners...)
	c.MustCreate(t, object)

	tenant := &Tenant{Name: object.Name, Object: object, Owner: c.As(t, owner.Name, UserGroup)}
	c.AddNamespaces(t, tenant, namespaceCount)
	return tenant
}

// WithSpec returns a mutator for NewTenant that sets the spec from YAML. NewTenant still adds the owner.
func WithSpec(t testing.TB, text string) func(*v1beta2.Tenant) {
	t.Helper()
	spec := DecodeYAML[v1beta2.TenantSpec](t, text)
	return func(tenant *v1beta2.Tenant) { tenant.Spec = *spec.DeepCopy() }
}

// AddNamespaces has the administrator create more namespaces in a tenant, as a
// GitOps tool would, and waits until the Tenant is Ready with them.
func (c *Cluster) AddNamespaces(t testing.TB, tenant *Tenant, count int) {
	t.Helper()
	c.WaitReady(t, tenant.Object)
	firstIndex := len(tenant.Namespaces)
	expectedSize := tenant.Object.Status.Size + count
	for i := range count {
		name := fmt.Sprintf("%s-%d", tenant.Name, firstIndex+i)
		// Retry, because the webhook replica's cache may not contain the Tenant yet.
		WaitUntil(t, func() error {
			labels := map[string]string{v1beta2.LabelTenant: tenant.Name}
			return client.IgnoreAlreadyExists(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}))
		})
		tenant.Namespaces = append(tenant.Namespaces, name)
	}
	WaitUntil(t, func() error {
		c.WaitReady(t, tenant.Object)
		if tenant.Object.Status.Size < expectedSize {
			return fmt.Errorf("tenant %s has %d of %d namespaces", tenant.Name, tenant.Object.Status.Size, expectedSize)
		}
		return nil
	})
	for _, name := range tenant.Namespaces[firstIndex:] {
		c.waitDefaultServiceAccount(t, name)
	}
}
