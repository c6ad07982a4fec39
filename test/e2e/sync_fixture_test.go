package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/test/harness"
)

// syncFixture is a repository and a namespace for the sync that applies it. In manifests and arguments,
// $N expands to the name of that namespace, which is unique to the test.
type syncFixture struct {
	*harness.Cluster
	t         *testing.T
	repo      *harness.Repo
	namespace string
}

func newSyncFixture(t *testing.T) *syncFixture {
	t.Parallel()
	cluster := harness.GetSharedCluster(t)
	return &syncFixture{Cluster: cluster, t: t, repo: harness.NewRepo(t), namespace: cluster.NewNamespace(t, nil)}
}

func (s *syncFixture) expandNamespace(text string) string {
	return strings.ReplaceAll(text, "$N", s.namespace)
}

// commit commits documents as the only manifests of the repository.
func (s *syncFixture) commit(documents ...string) string {
	return s.repo.Commit(s.t, harness.Files{"all.yaml": s.expandNamespace(strings.Join(documents, "\n---\n"))})
}

func (s *syncFixture) newSyncCommand(args ...string) harness.Command {
	allArgs := []string{"sync", "--name", "test", "--namespace", s.namespace, "--repo", s.repo.Dir, "--timeout",
		harness.WaitTimeout.String()}
	for _, arg := range args {
		allArgs = append(allArgs, s.expandNamespace(arg))
	}
	return s.NewCommand(allArgs...)
}

// runSync runs a sync to completion, and checks its exit status and that its output contains parts.
func (s *syncFixture) runSync(args string, status int, parts ...string) harness.Result {
	s.t.Helper()
	for i := range parts {
		parts[i] = s.expandNamespace(parts[i])
	}
	return s.newSyncCommand(strings.Fields(args)...).Run(s.t).AssertExit(s.t, status, parts...)
}

func (s *syncFixture) startWatch(args ...string) *harness.Process {
	return s.newSyncCommand(append(args, "--watch", "--interval", "200ms")...).Start(s.t)
}

// parseObject parses document, and defaults its namespace.
func (s *syncFixture) parseObject(document string) *unstructured.Unstructured {
	object := harness.ParseObjects(s.t, s.expandNamespace(document))[0]
	if namespaced, _ := s.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
		object.SetNamespace(s.namespace)
	}
	return object
}

func (s *syncFixture) getObject(document string) *unstructured.Unstructured {
	s.t.Helper()
	object := s.parseObject(document)
	harness.Must(s.t, s.Refresh(s.t, object))
	return object
}

func (s *syncFixture) assertAbsent(documents ...string) {
	s.t.Helper()
	for _, document := range documents {
		if err := s.Refresh(s.t, s.parseObject(document)); !apierrors.IsNotFound(err) {
			s.t.Fatalf("expected NotFound for this object, got the error %v:\n%s", err, document)
		}
	}
}

// waitField waits until the field at path of the object that document names formats as expected.
func (s *syncFixture) waitField(document, path, expected string) {
	s.t.Helper()
	object := s.parseObject(document)
	harness.WaitUntil(s.t, func() error {
		if err := s.Refresh(s.t, object); err != nil {
			return err
		}
		if actual, _, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...); fmt.Sprint(actual) != expected {
			return fmt.Errorf("%s of %s is %v, expected %s", path, object.GetName(), actual, expected)
		}
		return nil
	})
}

// buildManifest returns a manifest. Each annotation is "name=value", and gets Argo CD's prefix unless it has one.
func buildManifest(apiVersion, kind, name, body string, annotations ...string) string {
	metadata := map[string]any{"name": name}
	if namespace, name, found := strings.Cut(name, "/"); found {
		metadata = map[string]any{"namespace": namespace, "name": name}
	}
	entries := map[string]string{}
	for _, annotation := range annotations {
		name, value, _ := strings.Cut(annotation, "=")
		if !strings.Contains(name, "/") {
			name = "argocd.argoproj.io/" + name
		}
		entries[name] = value
	}
	metadata["annotations"] = entries
	encoded, _ := json.Marshal(metadata)
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: %s\n%s", apiVersion, kind, encoded, body)
}

func buildConfigMap(name, data string, annotations ...string) string {
	return buildManifest("v1", "ConfigMap", name, "data: {"+data+"}", annotations...)
}
