package lua

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func mustReadConfig(t *testing.T, text string) *Library {
	t.Helper()
	library, err := ReadConfig("cm.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return library
}

func joinSources(scripts ...*Script) string {
	var sources []string
	for _, s := range scripts {
		if s != nil {
			sources = append(sources, strings.TrimSpace(s.Source))
		}
	}
	return strings.Join(sources, " ")
}

func TestLookupOrder(t *testing.T) {
	files := fstest.MapFS{}
	for _, name := range []string{
		"a.io/Exact/health.lua", "a.io/Builtin/health.lua", "b.io/Builtin/health.lua",
		"_.c.io/_/health.lua", "x.c.io/Builtin/health.lua", "Pod/health.lua",
		"a.io/Exact/actions/discovery.lua", "a.io/Exact/actions/stop/action.lua",
		"a.io/Exact/actions/start/action.lua", "a.io/Builtin/actions/discovery.lua",
	} {
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	builtin, err := ReadTree(files, "")
	if err != nil {
		t.Fatal(err)
	}
	library := mustReadConfig(t, `
resource.customizations.health.a.io_Exact: split
resource.customizations.actions.a.io_Exact: |
  mergeBuiltinActions: true
  discovery.lua: merging
  definitions: [{name: stop, action.lua: configured}]
resource.customizations.actions.a.io_Builtin: "discovery.lua: replacing"
resource.customizations: |
  a.io/Exact: {health.lua: single}
  a.io/*: {health.lua: glob}
`).WithFallback(builtin)

	exact := Kind{"a.io", "Exact"}
	pod := GetKind(map[string]any{"apiVersion": "v1", "kind": "Pod"})
	for name, tc := range map[string]struct{ actual, expected string }{
		"a split key overrides the single key":  {joinSources(library.FindHealthCheck(exact)), "split"},
		"a configured glob overrides built-ins": {joinSources(library.FindHealthCheck(Kind{"a.io", "Builtin"})), "glob"},
		"a built-in":                            {joinSources(library.FindHealthCheck(Kind{"b.io", "Builtin"})), "b.io/Builtin/health.lua"},
		"a built-in overrides its pattern":      {joinSources(library.FindHealthCheck(Kind{"x.c.io", "Builtin"})), "x.c.io/Builtin/health.lua"},
		"a built-in pattern":                    {joinSources(library.FindHealthCheck(Kind{"y.c.io", "Any"})), "_.c.io/_/health.lua"},
		"the core group":                        {joinSources(library.FindHealthCheck(pod)), "Pod/health.lua"},
		"no script":                             {joinSources(library.FindHealthCheck(Kind{"c.io", "Any"})), ""},
		"merged discovery":                      {joinSources(library.FindDiscovery(exact)...), "merging a.io/Exact/actions/discovery.lua"},
		"replaced discovery":                    {joinSources(library.FindDiscovery(Kind{"a.io", "Builtin"})...), "replacing"},
		"a configured action":                   {joinSources(library.FindAction(exact, "stop")), "configured"},
		"an action falls back":                  {joinSources(library.FindAction(exact, "start")), "a.io/Exact/actions/start/action.lua"},
	} {
		if tc.actual != tc.expected {
			t.Errorf("%s: actual %q, expected %q", name, tc.actual, tc.expected)
		}
	}
}

func TestReadConfigFindsScriptsAndTheirLines(t *testing.T) {
	type scriptInfo struct {
		Name     string
		Offset   int
		OpenLibs bool
	}
	for name, tc := range map[string]struct {
		text     string
		expected []scriptInfo
	}{
		"a ConfigMap among other documents": {`kind: Secret
---
kind: ConfigMap
data:
  resource.customizations.useOpenLibs.a.io_A: "true"
  resource.customizations.health.a.io_A: |
    return {}
  resource.customizations.actions.Pod: |
    discovery.lua: |
      return {}
    definitions:
    - name: stop
      action.lua: |
        return obj
`, []scriptInfo{{"Pod/actions/discovery.lua", 9, false}, {"Pod/actions/stop/action.lua", 13, false}, {"a.io/A/health.lua", 6, true}}},
		"an umbrella chart with an alias": {`check: &check |
  return {}
argo-cd:
  configs:
    cm:
      resource.customizations.health.a.io_A: *check
      resource.customizations.health.a.io_B: null
`, []scriptInfo{{"a.io/A/health.lua", 1, false}}},
		"the operator's object": {`spec:
  resourceHealthChecks:
  - group: a.io
    kind: A
    check: |
      return {}
  resourceActions:
  - kind: Pod
    action: |
      discovery.lua: return {}
`, []scriptInfo{{"Pod/actions/discovery.lua", 9, false}, {"a.io/A/health.lua", 5, false}}},
		"CRLF and a byte order mark": {
			"\ufeffresource.customizations.health.all: |\r\n  return {}\r\n",
			[]scriptInfo{{"*/*/health.lua", 1, false}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var actual []scriptInfo
			for _, c := range mustReadConfig(t, tc.text).Customizations() {
				for _, s := range c.Scripts() {
					actual = append(actual, scriptInfo{s.Name, s.Offset, s.OpenLibs})
				}
			}
			if diff := cmp.Diff(tc.expected, actual); diff != "" {
				t.Errorf("scripts (-expected +actual):\n%s", diff)
			}
		})
	}
}

func TestReadConfigRejectsInvalidSettings(t *testing.T) {
	for text, expected := range map[string]string{
		"resource.customizations.helth.Pod: x":                   `"helth" is not a type`,
		"resource.customizations.health.a_b_C: x":                "must end in <group>_<Kind>",
		"resource.customizations.useOpenLibs.Pod: maybe":         "invalid syntax",
		"resource.customizations.knownTypeFields.Pod: '[['":      "line 1",
		"resource.customizations.actions.Pod: {definitions: []}": "put | after the key",
		"resource.customizations.health.Pod: [x]":                "must be a string",

		"resource.customizations.health.Pod: x\n---\nresource.customizations.health.Pod: y": "line 3: " +
			"resource.customizations.health.Pod is already set on line 1",
		"data: [": "cm.yaml: yaml",
	} {
		if _, err := ReadConfig("cm.yaml", []byte(text)); !strings.Contains(getErrorText(err), expected) {
			t.Errorf("%q: actual %v, expected %q", text, err, expected)
		}
	}
}
