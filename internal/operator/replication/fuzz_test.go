package replication

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// FuzzOutput checks that a manifest keeps its digest when it is decoded again, and that no error quotes sensitive output.
func FuzzOutput(f *testing.F) {
	const secret = "hunter2"
	f.Add("apiVersion: v1\nkind: Secret\nmetadata: {name: a, labels: {a: null}}\nstringData: {a: hunter2}\ndata: {b: YQ==}")
	f.Add("--- hunter2\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: A, metadata: {name: a}, spec: [1.5, .inf]}]}")
	f.Add("apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: [hunter2]}\n---\n*hunter2: &a [*a]")
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := parseOutput(text, true)
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("the error quotes the output: %v", err)
		}
		for _, parsed := range objects {
			if again, err := newContent(parsed.toUnstructured()); err != nil || again.digest != parsed.digest {
				t.Errorf("%s is decoded as %+v with the error %v", parsed.body, again, err)
			}
		}
	})
}

// FuzzRawItem checks that expanding the placeholders of a raw item does not make it invalid.
func FuzzRawItem(f *testing.F) {
	f.Add(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"{{ tenant.name }}"},"data":{"{{namespace}}":"{{{namespace}}}"}}`)
	f.Add(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a","ownerReferences":[{}],"finalizers":1},"stringData":{"a":"\\{{"}}`)
	target := Target{Tenant: &v1beta2.Tenant{Name: "solar"}, Namespace: &corev1.Namespace{Name: "solar-dev"}}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := decodeRawItem(text); err != nil {
			return
		}
		if _, err := decodeRawItem(target.expandPlaceholders(text)); err != nil {
			t.Errorf("%s is valid, but not after expansion: %v", text, err)
		}
	})
}

// FuzzOwnerAnnotation checks that no value of an annotation makes another replication an owner than the one that its key names.
func FuzzOwnerAnnotation(f *testing.F) {
	f.Add(`{"owner":"solar-a/r","tenant":"solar","digest":"a","created":true}`)
	f.Add(`{"owner":"/solar-a/r","deletion":"Orphan","protect":1}`)
	kind := schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	owner := ID{Namespace: "solar-a", Name: "r"}
	f.Fuzz(func(t *testing.T, value string) {
		obj := &metav1.ObjectMeta{Name: "a", Labels: map[string]string{v1beta2.LabelManagedBy: v1beta2.ManagedByReplications}}
		key := NewLive(kind, obj).Key
		obj.Annotations = map[string]string{getOwnerAnnotationKey(owner, key): value, getPolicyAnnotationKey(owner, key): value}
		for id := range listChangedAnnotations(&Live{}, NewLive(kind, obj)) {
			if id != owner {
				t.Errorf("%s is attributed to %+v", value, id)
			}
		}
	})
}
