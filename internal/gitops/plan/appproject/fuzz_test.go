package appproject_test

import (
	"testing"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/appproject"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// FuzzPatterns checks that a pattern permits a namespace exactly if its negation excludes it, and an object exactly if it would deny
// that object on a blacklist.
func FuzzPatterns(f *testing.F) {
	f.Add("solar-*", "solar-dev")
	f.Add("{solar,wind}-[a-d]?[!x]", "wind-dev")
	f.Add("[", "a")
	f.Add("a{,}", "a")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		if pattern == "" || pattern[0] == '!' || name == "" {
			return
		}
		app := newApplication()
		app.Spec.Destination.Namespace = name
		permitsNamespace := func(pattern string) bool {
			project := newProject(t, "")
			project.Spec.Destinations[0].Namespace = pattern
			return len(appproject.ValidateApplication(project, app)) == 0
		}
		if permitsNamespace(pattern) == permitsNamespace("!"+pattern) {
			t.Errorf("the pattern %q and its negation have the same result for the namespace %q", pattern, name)
		}

		key := objectkey.Key{Kind: "Secret", Namespace: name, Name: name}
		patterns := []application.ResourcePattern{{Group: "*", Kind: "*", Name: pattern}}
		allowing := newProject(t, "")
		allowing.Spec.NamespaceResourceWhitelist = patterns
		denying := newProject(t, "")
		denying.Spec.NamespaceResourceBlacklist = patterns
		if len(appproject.ValidateObject(allowing, app, key)) == len(appproject.ValidateObject(denying, app, key)) {
			t.Errorf("the pattern %q has the same result on a whitelist and on a blacklist for %s", pattern, key)
		}
	})
}
