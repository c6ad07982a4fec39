package syncer

import (
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

func TestGetWriteOptions(t *testing.T) {
	buildObject := func(kind, options string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kind}}
		object.SetAnnotations(map[string]string{common.AnnotationSyncOptions: options})
		return object
	}
	const both = "Replace=true, Force=true"
	for name, tc := range map[string]struct {
		desired, live *unstructured.Unstructured
		expected      writeOptions
	}{
		"applies by default":          {buildObject("Pod", ""), buildObject("Pod", ""), writeOptions{}},
		"applies a new object":        {buildObject("Pod", both), nil, writeOptions{}},
		"reads the manifest":          {buildObject("Pod", both), buildObject("Pod", ""), writeOptions{replace: true, force: true}},
		"ignores the live object":     {buildObject("Pod", ""), buildObject("Pod", both), writeOptions{}},
		"never recreates a Namespace": {buildObject("Namespace", both), buildObject("Namespace", ""), writeOptions{replace: true}},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := getWriteOptions(tc.desired, tc.live); actual != tc.expected {
				t.Errorf("getWriteOptions = %+v, expected %+v", actual, tc.expected)
			}
		})
	}
}

func TestGroupIntoQueues(t *testing.T) {
	newNamespaceTask := func(name, tenantName string) *task {
		object := &unstructured.Unstructured{}
		object.SetLabels(map[string]string{v1beta2.LabelTenant: tenantName})
		return &task{item: &item{key: objectkey.New(groupkind.Namespace, "", name), object: object}}
	}
	newClaimTask := func(name string, toDelete *unstructured.Unstructured) *task {
		return &task{item: &item{key: objectkey.New(groupkind.Claim, name, name)}, toDelete: toDelete}
	}
	removed := &unstructured.Unstructured{}
	for name, tc := range map[string]struct {
		tasks    []*task
		expected []string
	}{
		"serializes the namespaces of each tenant": {
			[]*task{newNamespaceTask("a", "solar"), newNamespaceTask("b", "wind"), newNamespaceTask("c", "solar")}, []string{"ac", "b"},
		},
		"parallelizes namespaces without a tenant": {[]*task{newNamespaceTask("a", ""), newNamespaceTask("b", "")}, []string{"a", "b"}},
		"serializes claims":                        {[]*task{newClaimTask("a", nil), newClaimTask("b", nil)}, []string{"ab"}},
		"parallelizes deletions":                   {[]*task{newClaimTask("a", removed), newClaimTask("b", removed)}, []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, queue := range groupIntoQueues(tc.tasks) {
				var names strings.Builder
				for _, queued := range queue {
					names.WriteString(queued.item.key.Name)
				}
				actual = append(actual, names.String())
			}
			if diff := cmp.Diff(tc.expected, actual); diff != "" {
				t.Errorf("groupIntoQueues (-expected +actual):\n%s", diff)
			}
		})
	}
}
