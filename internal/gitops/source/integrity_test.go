package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/test/harness"
)

const (
	lfsPointer   = "version https://git-lfs.github.com/spec/v1\noid sha256:0123456789abcdef\nsize 512\n"
	flowConflict = "args: [\n<<<<<<< HEAD\n  a,\n=======\n  b,\n>>>>>>> topic\n  c]\n"
)

// TestDamagedManifestIsRejectedOrReported covers a plain directory, and both code paths of a kustomization.
// An empty expected error means that the file must be reported as skipped.
func TestDamagedManifestIsRejectedOrReported(t *testing.T) {
	const notManifest = "a kustomization lists this file, but it has no apiVersion and kind"
	for name, tc := range map[string]struct{ content, plainError, listedError string }{
		"text error page":         {"404: Not Found", "", notManifest},
		"JSON error page":         {`{"message": "Not Found"}`, "", notManifest},
		"HTML that is a scalar":   {"<html><body>Not Found</body></html>\n", "", notManifest},
		"HTML that is not YAML":   {"<!DOCTYPE html>\n<p style=\"color: red\">\n", "is HTML or XML", "is HTML or XML"},
		"LFS pointer":             {lfsPointer, "Git LFS pointer", "Git LFS pointer"},
		"LFS pointer with CRLF":   {strings.ReplaceAll(lfsPointer, "\n", "\r\n"), "Git LFS pointer", "Git LFS pointer"},
		"empty file":              {"", "", ""},
		"empty mapping":           {"{}", "", ""},
		"truncated in a comment":  {"# Copyri", "", ""},
		"truncated after one key": {"apiVersion: v1\n", "", notManifest},
		"truncated List":          {"apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: b}}\n", "", notManifest},
		"truncated JSON":          {`{"apiVersion": "v1", "kind": "Sec`, "invalid YAML", "invalid YAML"},
		"truncated document":      {buildConfigMap("b") + "---\napiVersion: v1\n", "no apiVersion and kind", "no apiVersion and kind"},
		"no kind":                 {"apiVersion: v1\nmetadata: {name: b}\n", "has no kind", "has no kind"},
		"no apiVersion":           {"kind: Secret\nmetadata: {name: b}\n", "needs an apiVersion", "needs an apiVersion"},
		"no kind or apiVersion":   {"metadata: {name: b}\ndata: {}\n", "", notManifest},
		"conflict that parses":    {buildConfigMap("b") + flowConflict, ":6: an unresolved merge conflict", ":6: an unresolved merge conflict"},
	} {
		for layout, kustomization := range map[string]string{
			"plain": "", "listed": "resources: [a.yaml, b.yaml]", "transformed": "namespace: a\nresources: [a.yaml, b.yaml]",
		} {
			t.Run(name+"/"+layout, func(t *testing.T) {
				files := fstest.MapFS{"a.yaml": {Data: []byte(buildConfigMap("a"))}, "b.yaml": {Data: []byte(tc.content)}}
				expectedError := tc.plainError
				if kustomization != "" {
					files["kustomization.yaml"] = &fstest.MapFile{Data: []byte(kustomization)}
					expectedError = tc.listedError
				}
				contents, err := Render(t.Context(), files, ".", Options{})
				if expectedError != "" {
					assertErrorContains(t, err, "b.yaml", expectedError)
					return
				}
				harness.Must(t, err)
				if len(contents.Objects) != 1 || len(contents.Skipped) != 1 || contents.Skipped[0].Path != "b.yaml" {
					t.Errorf("Render returned %v, expected one object and b.yaml skipped", contents)
				}
			})
		}
	}
}

func TestDamagedKustomizeInputIsRejected(t *testing.T) {
	for content, expectedError := range map[string]string{lfsPointer: "Git LFS pointer", flowConflict: "unresolved merge conflict"} {
		for _, kustomization := range []string{
			content,
			"patches: [{path: input}]",
			"configMapGenerator: [{name: a, files: [input]}]",
			"secretGenerator: [{name: a, envs: [input]}]",
			"transformers: [input]",
		} {
			_, err := renderFiles(t, harness.Files{"app/kustomization.yaml": kustomization, "app/input": content}, Options{})
			assertErrorContains(t, err, expectedError)
		}
	}
}

func TestSubmoduleIsNotReadAsAnEmptyDirectory(t *testing.T) {
	repo := harness.NewRepo(t)
	commit := repo.Commit(t, harness.Files{
		"app/a.yaml":  buildConfigMap("a"),
		".gitmodules": "[submodule \"vendor\"]\n\tpath = app/vendor\n\turl = ../vendor.git\n",
	})
	repo.RunGit(t, "update-index", "--add", "--cacheinfo", "160000,"+commit+",app/vendor")
	repo.RunGit(t, "commit", "--message", "Add a submodule")
	_, err := (&Source{Repository: Repository{URL: repo.Dir, Trusted: true}, Path: "app"}).Load(t.Context())
	assertErrorContains(t, err, "app/vendor", "submodules are not supported")

	harness.Must(t, os.Mkdir(filepath.Join(repo.Dir, "app", "vendor"), 0o755))
	_, err = RenderDir(t.Context(), filepath.Join(repo.Dir, "app"), Options{})
	assertErrorContains(t, err, "app/vendor: the Git submodule is not checked out")

	repo.Write(t, harness.Files{"app/vendor/b.yaml": buildConfigMap("b")})
	contents, err := RenderDir(t.Context(), filepath.Join(repo.Dir, "app"), Options{})
	if err != nil || len(contents.Objects) != 2 {
		t.Errorf("RenderDir returned %d objects and error %v, expected 2 objects", len(contents.Objects), err)
	}
}

func TestUnquotedAnnotationsMatchKustomize(t *testing.T) {
	resources := buildConfigMap("a") + `  annotations:
    wave: &wave -2
    inject: true
    version: 1.10
    mode: 0644
    switch: on
    date: 2024-01-02
    alias: *wave
    empty:
    none: null
    <<: {wave: 5, merged: 1e3}
---
` + buildConfigMap("local") + "  annotations: {config.kubernetes.io/local-config: true}\n"
	for _, kustomization := range []string{"resources: [a.yaml]", "namePrefix: p-\nresources: [a.yaml]"} {
		files := harness.Files{"app/kustomization.yaml": kustomization, "app/a.yaml": resources}
		actual, err := renderFiles(t, files, Options{})
		harness.Must(t, err)
		expected := buildWithKustomize(t, files)
		if len(actual) != 1 || len(expected) != 1 {
			t.Fatalf("rendered %d objects and kustomize %d, expected 1 each", len(actual), len(expected))
		}
		if diff := cmp.Diff(expected[0].Object, actual[0].Object); diff != "" {
			t.Errorf("%q (-kustomize +actual):\n%s", kustomization, diff)
		}
	}
}

func TestEmptyPatchIsReported(t *testing.T) {
	const inlinePatch = `"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}"`
	files := fstest.MapFS{
		"kustomization.yaml": {Data: []byte(
			"resources: [a.yaml]\npatches: [{path: empty.yaml}, {path: comment.yaml}, {path: a.yaml}, {patch: " + inlinePatch + "}]")},
		"a.yaml":       {Data: []byte(buildConfigMap("a"))},
		"empty.yaml":   {},
		"comment.yaml": {Data: []byte("# License\n---\n")},
	}
	contents, err := Render(t.Context(), files, ".", Options{})
	harness.Must(t, err)
	expected := []manifest.SkippedFile{
		{Path: "empty.yaml", Reason: manifest.SkipEmptyPatch},
		{Path: "comment.yaml", Reason: manifest.SkipEmptyPatch},
	}
	if diff := cmp.Diff(expected, contents.Skipped); diff != "" {
		t.Errorf("Skipped (-expected +actual):\n%s", diff)
	}
}
