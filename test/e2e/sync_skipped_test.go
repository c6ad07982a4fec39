package e2e

import (
	"testing"

	"github.com/capstan-gitops/capstan/test/harness"
)

func TestSyncDoesNotPruneWhileAFileIsNewlySkipped(t *testing.T) {
	s := newSyncFixture(t)
	first := buildConfigMap("first", "")
	second := buildConfigMap("second", "")
	third := buildConfigMap("third", "")
	s.repo.Commit(t, harness.Files{"first.yaml": first, "second.yaml": second, "third.yaml": third, "values.yaml": "replicas: 2"})
	s.runSync("--prune", 0, "warning: values.yaml: the file is skipped", "3 created")

	t.Log("A file that was skipped before blocks nothing.")
	s.repo.Commit(t, nil, "third.yaml")
	s.runSync("--prune", 0, "1 pruned")

	t.Log("A renamed and damaged file blocks every run, also after a run without --prune.")
	s.repo.Commit(t, harness.Files{"second-v2.yaml": "404: Not Found"}, "second.yaml")
	s.runSync("", 0, "warning: second-v2.yaml: the file is skipped")
	s.runSync("--prune --dry-run", 1, "confirm-prune: second-v2.yaml", "0 to prune")
	for range 2 {
		s.runSync("--prune", 1, "confirm-prune: second-v2.yaml", "0 pruned")
	}
	s.getObject(second)
	s.runSync("--prune --confirm-prune second-v2.yaml", 0, "1 pruned")

	t.Log("A recorded file that becomes a manifest is protected again.")
	s.repo.Commit(t, harness.Files{"second-v2.yaml": second})
	s.runSync("--prune", 0, "1 created")
	s.repo.Commit(t, harness.Files{"second-v2.yaml": ""})
	s.runSync("--prune", 1, "confirm-prune: second-v2.yaml")

	t.Log("An error page that a kustomization lists stops the sync.")
	s.repo.Commit(t, harness.Files{"second-v2.yaml": "404: Not Found", "kustomization.yaml": "resources: [first.yaml, second-v2.yaml]"})
	s.runSync("--prune", 2, "second-v2.yaml:1: a kustomization lists this file")
	s.getObject(second)

	t.Log("Deleting the file prunes its objects.")
	s.repo.Commit(t, nil, "second-v2.yaml", "kustomization.yaml")
	s.runSync("--prune", 0, "1 pruned")
}
