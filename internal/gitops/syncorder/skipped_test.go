package syncorder

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

func TestListUnconfirmedFiles(t *testing.T) {
	annotated := &unstructured.Unstructured{}
	annotated.SetAnnotations(map[string]string{AnnotationConfirmPrune: "Namespace/a, annotation.yaml"})
	contents := manifest.Contents{
		Objects: []manifest.Object{{Unstructured: annotated}},
		Skipped: []manifest.SkippedFile{{Path: "old.yaml"}, {Path: "flag.yaml"}, {Path: "annotation.yaml"}, {Path: "new.yaml"}},
	}
	actual := ListUnconfirmedFiles(contents, sets.New("old.yaml").Has, []string{"flag.yaml"})
	if diff := cmp.Diff([]string{"new.yaml"}, actual); diff != "" {
		t.Errorf("ListUnconfirmedFiles (-expected +actual):\n%s", diff)
	}
}

func TestBlockRemovals(t *testing.T) {
	live := &unstructured.Unstructured{}
	terminating := &unstructured.Unstructured{}
	terminating.SetDeletionTimestamp(new(metav1.Now()))
	files := []string{"a.yaml"}
	for name, tc := range map[string]struct {
		removal          Removal
		files            []string
		expectedDecision Decision
		expectedReason   string
		expectedBlocked  bool
	}{
		"deletes without unconfirmed files": {Removal{Object: live, Decision: Delete}, nil, Delete, "", false},
		"blocks a deletion":                 {Removal{Object: live, Decision: Delete}, files, Unconfirmed, "confirm-prune: a.yaml", true},
		"names five files at most": {
			Removal{Object: live, Decision: Delete}, strings.Fields("a b c d e f"), Unconfirmed, "e (and 1 more)", true,
		},
		"keeps the reason of an Unconfirmed": {Removal{Object: live, Decision: Unconfirmed, Reason: "own"}, files, Unconfirmed, "own", true},
		"ignores a kept object":              {Removal{Object: live, Decision: Keep}, files, Keep, "", false},
		"ignores a terminating object":       {Removal{Object: terminating, Decision: Delete}, files, Delete, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			removals := []Removal{tc.removal}
			blocked := BlockRemovals(removals, tc.files)
			actual := removals[0]
			if blocked != tc.expectedBlocked || actual.Decision != tc.expectedDecision || !strings.HasSuffix(actual.Reason, tc.expectedReason) {
				t.Errorf("blocked=%t, decision %s, reason %q; expected %+v", blocked, actual.Decision, actual.Reason, tc)
			}
		})
	}
}
