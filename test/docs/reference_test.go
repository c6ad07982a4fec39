package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	alertPattern          = regexp.MustCompile(`(?m)^ *- alert: (\w+)$`)
	reasonConstantPattern = regexp.MustCompile(`^Reason[A-Z]`)
	keyConstantPattern    = regexp.MustCompile(`^(Label|Annotation|Finalizer)`)
	// projectKeyPattern matches a key, or the prefix of one, in a domain of Capstan or Capsule.
	projectKeyPattern = regexp.MustCompile(`([a-z.-]*(?:capstan\.dev|projectcapsule\.dev|clastix\.io)/[a-zA-Z-]*)`)
)

func TestMetricsAreDocumented(t *testing.T) {
	assertTablesList(t, "docs/reference/metrics.md", "Metric", listMetricNames(parseDeclarations(t, "controller")))
}

func TestAlertsAreDocumented(t *testing.T) {
	assertTablesList(t, "docs/troubleshooting.md", "Alert", listMatches(alertPattern, readFile(t, "kustomize/monitoring/alerts.yaml")))
}

func TestConditionReasonsAreDocumented(t *testing.T) {
	// A GitSync reports the reasons of the syncer.
	declarations := parseDeclarations(t, "api", "internal/gitops/syncer")
	assertTablesList(t, "docs/troubleshooting.md", "Reason", listConstants(declarations, reasonConstantPattern))
}

func TestKeysOfAPIAreDocumented(t *testing.T) {
	documented := listTableKeys(readMarkdown(t, "docs/reference/labels.md"), "Key")
	keys := listConstants(parseDeclarations(t, "api"), keyConstantPattern)
	if len(keys) == 0 {
		t.Fatalf("no constant in api matches %s", keyConstantPattern)
	}
	for _, key := range keys {
		if !slices.ContainsFunc(documented, func(entry string) bool { return isEntryFor(entry, key) }) {
			t.Errorf("docs/reference/labels.md has no row for %s", key)
		}
	}
}

func TestDocumentedKeysExist(t *testing.T) {
	keys := listConstants(parseDeclarations(t, "api", "controller", "internal/sandbox"), regexp.MustCompile(``))
	// These files have keys for which there is no constant.
	for _, name := range []string{"kustomize/operator/rbac.yaml", "internal/operator/policy/metadata_keys.go"} {
		keys = append(keys, listMatches(projectKeyPattern, readFile(t, name))...)
	}
	for _, entry := range listTableKeys(readMarkdown(t, "docs/reference/labels.md"), "Key") {
		name, _, _ := strings.Cut(entry, "<")
		exists := slices.Contains(keys, name) || slices.Contains(keys, strings.TrimSuffix(name, "/"))
		if projectKeyPattern.MatchString(name) && !exists {
			t.Errorf("docs/reference/labels.md has a row for %s, which the source does not define", entry)
		}
	}
}

// isEntryFor reports whether entry documents key. A key that is a prefix is documented by an entry such as prefix/<name>.
func isEntryFor(entry, key string) bool {
	isPrefix := strings.HasSuffix(key, "/") || strings.HasSuffix(key, "-") || !strings.Contains(key, "/")
	return entry == key || isPrefix && strings.HasPrefix(entry, key)
}

// assertTablesList requires that the tables of page whose first column is named header list exactly the expected names.
func assertTablesList(t *testing.T, page, header string, expected []string) {
	t.Helper()
	documented := listTableKeys(readMarkdown(t, page), header)
	for _, name := range expected {
		if !slices.Contains(documented, name) {
			t.Errorf("%s has no row for %s in a column %q", page, name, header)
		}
	}
	for _, name := range documented {
		if !slices.Contains(expected, name) {
			t.Errorf("%s has a row for %s, which the source does not define", page, name)
		}
	}
}
