package syncorder

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

var annotationKeys = map[string]string{
	"wave":    common.AnnotationSyncWave,
	"hook":    common.AnnotationKeyHook,
	"options": common.AnnotationSyncOptions,
	"confirm": AnnotationConfirmPrune,
}

// buildObjects builds one object from each "Kind/[namespace/]name [word=value...]".
func buildObjects(lines ...string) []manifest.Object {
	var objects []manifest.Object
	for i, line := range lines {
		words := strings.Fields(line)
		parts := strings.Split(words[0], "/")
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": parts[0]}}
		for _, kind := range groupkind.ApplyOrder {
			if kind.Kind == parts[0] {
				object.SetGroupVersionKind(kind.WithVersion("v1"))
			}
		}
		object.SetName(parts[len(parts)-1])
		if len(parts) == 3 {
			object.SetNamespace(parts[1])
		}
		annotations := map[string]string{}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			switch name {
			case "tenant":
				object.SetLabels(map[string]string{v1beta2.LabelTenant: value})
			case "defines":
				object.Object["spec"] = map[string]any{"group": "example.com", "names": map[string]any{"kind": value}}
			default:
				annotations[annotationKeys[name]] = value
			}
		}
		object.SetAnnotations(annotations)
		objects = append(objects, manifest.Object{Unstructured: object, Position: manifest.Position{File: "a.yaml", Line: i + 1}})
	}
	return objects
}

func formatWaves(waves []Wave) []string {
	var lines []string
	for _, wave := range waves {
		line := wave.String() + ":"
		for _, object := range wave.Objects {
			line += " " + objectkey.FromObject(object.Unstructured).String()
		}
		lines = append(lines, line)
	}
	return lines
}

func TestSortIntoWaves(t *testing.T) {
	for name, tc := range map[string]struct{ objects, expected []string }{
		"orders kinds by dependency": {
			[]string{
				"Widget/n/w", "Deployment/n/d", "ResourcePoolClaim/n/c", "ResourcePool/p", "Namespace/n", "Secret/n/s",
				"Tenant/t", "CapsuleConfiguration/default",
			},
			[]string{"wave 0: CapsuleConfiguration/default Tenant/t Namespace/n ResourcePool/p ResourcePoolClaim/n/c " +
				"Secret/n/s Deployment/n/d Widget/n/w"},
		},
		"orders by wave before kind": {
			[]string{"Tenant/t wave=10", "Secret/n/s wave=-1", "Secret/n/t wave=2"},
			[]string{"wave -1: Secret/n/s", "wave 2: Secret/n/t", "wave 10: Tenant/t"},
		},
		"a hook runs in each of its phases": {
			[]string{
				"Job/n/j hook=PostSync,PreSync wave=5", "Job/n/f hook=SyncFail", "Secret/n/s", "Secret/n/skip hook=Skip",
				"Job/n/d hook=PostDelete",
			},
			[]string{"PreSync wave 5: Job/n/j", "wave 0: Secret/n/s", "PostSync wave 5: Job/n/j", "SyncFail wave 0: Job/n/f"},
		},
		"moves prerequisites to the first wave that needs them": {
			[]string{
				"Widget/n/w hook=PreSync", "Namespace/n tenant=t", "Tenant/t", "Tenant/u",
				"CustomResourceDefinition/d defines=Widget wave=3",
			},
			[]string{"PreSync wave 0: CustomResourceDefinition/d Tenant/t Namespace/n Widget/n/w", "wave 0: Tenant/u"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			waves, err := SortIntoWaves(buildObjects(tc.objects...))
			if diff := cmp.Diff(tc.expected, formatWaves(waves)); diff != "" || err != nil {
				t.Errorf("error %v (-expected +actual):\n%s", err, diff)
			}
		})
	}
}

func TestSortIntoWavesReportsEveryError(t *testing.T) {
	_, err := SortIntoWaves(buildObjects("Secret/n/s", "Secret/n/s", "Secret/n/", "Secret/n/t wave=first", "Job/n/j hook=presync"))
	expected := []string{
		"a.yaml:2: Secret/n/s is declared twice: it is also at a.yaml:1", "a.yaml:3: the Secret has no metadata.name",
		`a.yaml:4: Secret/n/t: the wave "first"`, `a.yaml:5: Job/n/j: the hook "presync"`,
	}
	for _, part := range expected {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, expected it to contain %q", err, part)
		}
	}
}

func planTestRemovals(applied, declared []string, confirmed ...string) []Removal {
	var live []*unstructured.Unstructured
	for _, object := range buildObjects(applied...) {
		live = append(live, object.Unstructured)
	}
	return PlanRemovals(live, buildObjects(declared...), confirmed)
}

func TestPlanRemovals(t *testing.T) {
	for name, tc := range map[string]struct{ applied, declared, confirmed, expected []string }{
		"deletes in reverse apply order": {
			applied: []string{
				"Secret/n/kept", "Secret/n/s", "Deployment/n/d", "Secret/n/late wave=1",
				"Pod/n/p wave=2 options=PruneLast=true", "Job/n/j hook=Sync",
			},
			declared: []string{"Secret/n/kept"},
			expected: []string{"Delete Secret/n/late", "Delete Deployment/n/d", "Delete Secret/n/s", "Delete Pod/n/p"},
		},
		"unrecoverable kinds need confirmation": {
			applied: []string{
				"Namespace/n", "Tenant/t", "PersistentVolumeClaim/m/v", "CustomResourceDefinition/d",
				"Secret/m/s options=Prune=confirm",
			},
			expected: []string{
				"Unconfirmed PersistentVolumeClaim/m/v", "Unconfirmed Secret/m/s", "Unconfirmed Namespace/n",
				"Unconfirmed Tenant/t", "Unconfirmed CustomResourceDefinition/d",
			},
		},
		"confirmation comes from the object, the commit or the caller": {
			applied:   []string{"Tenant/a confirm=true", "Tenant/b", "Tenant/c", "Tenant/d", "Tenant/e confirm=true options=Prune=false"},
			declared:  []string{"Secret/n/s confirm=Tenant/b,true"},
			confirmed: []string{"tenant/c"},
			expected:  []string{"Keep Tenant/e", "Unconfirmed Tenant/d", "Delete Tenant/c", "Delete Tenant/b", "Delete Tenant/a"},
		},
		"keeps the objects of an unconfirmed Namespace or CRD": {
			applied:  []string{"Namespace/n", "Secret/n/s", "CustomResourceDefinition/d defines=Widget", "Widget/w"},
			expected: []string{"Keep Widget/w", "Keep Secret/n/s", "Unconfirmed Namespace/n", "Unconfirmed CustomResourceDefinition/d"},
		},
		"keeps the Namespace or CRD of a retained object": {
			applied: []string{
				"Namespace/n confirm=true", "Namespace/m confirm=true", "PersistentVolumeClaim/m/v",
				"CustomResourceDefinition/d defines=Widget confirm=true",
			},
			declared: []string{"Widget/n/w"},
			expected: []string{
				"Unconfirmed PersistentVolumeClaim/m/v", "Keep Namespace/n", "Keep Namespace/m",
				"Keep CustomResourceDefinition/d",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, removal := range planTestRemovals(tc.applied, tc.declared, tc.confirmed...) {
				actual = append(actual, fmt.Sprint(removal.Decision, " ", removal.Key))
			}
			if diff := cmp.Diff(tc.expected, actual); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
}

func generateRepository(t *rapid.T) []string {
	var lines []string
	for _, object := range []string{
		"Tenant/t", "Namespace/a tenant=t", "Namespace/b", "CustomResourceDefinition/d defines=Widget", "Widget/a/w",
		"Widget/b/w", "Secret/a/s", "PersistentVolumeClaim/b/v",
	} {
		lines = append(lines, fmt.Sprintf("%s wave=%d %s", object, rapid.IntRange(-2, 2).Draw(t, "wave"),
			rapid.SampledFrom([]string{"", "confirm=true", "options=Prune=false", "options=Prune=confirm"}).Draw(t, "mark")))
	}
	return lines
}

func TestPrerequisitesComeFirstInAnyInputOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := generateRepository(t)
		waves, _ := SortIntoWaves(buildObjects(lines...))
		shuffled, _ := SortIntoWaves(buildObjects(rapid.Permutation(lines).Draw(t, "order")...))
		if diff := cmp.Diff(formatWaves(waves), formatWaves(shuffled)); diff != "" {
			t.Fatal(diff)
		}
		order := strings.Fields(strings.Join(formatWaves(waves), " "))
		for dependent, prerequisite := range map[string]string{
			"Secret/a/s": "Namespace/a", "Widget/b/w": "Namespace/b", "Widget/a/w": "CustomResourceDefinition/d",
		} {
			if slices.Index(order, dependent) <= slices.Index(order, prerequisite) {
				t.Fatalf("%s is not after %s in %v", dependent, prerequisite, order)
			}
		}
	})
}

func TestPruneNeverDeletesProtectedObjects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		applied := generateRepository(t)
		declared := slices.DeleteFunc(slices.Clone(applied), func(string) bool { return rapid.Bool().Draw(t, "removed") })
		deleted := map[string]bool{}
		for _, removal := range planTestRemovals(applied, declared) {
			deleted[removal.Key.String()] = removal.Decision == Delete
		}
		for i, object := range buildObjects(applied...) {
			key := objectkey.FromObject(object.Unstructured)
			cascades := deleted["Namespace/"+key.Namespace] || key.Kind == "Widget" && deleted["CustomResourceDefinition/d"]
			isDeleted := deleted[key.String()] || cascades
			isConfirmed := strings.Contains(applied[i], "confirm=true")
			isProtected := strings.Contains(applied[i], "Prune=") || RequiresPruneConfirmation(key.GroupKind()) && !isConfirmed
			if isDeleted && (isProtected || slices.Contains(declared, applied[i])) {
				t.Fatalf("%s is deleted: %v", applied[i], deleted)
			}
		}
	})
}
