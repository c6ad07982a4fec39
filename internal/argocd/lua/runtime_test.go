package lua

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func decodeJSON(t *testing.T, text string) map[string]any {
	t.Helper()
	var obj map[string]any
	if err := json.Unmarshal([]byte(text), &obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func getErrorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestHealthResults(t *testing.T) {
	invalid := &Health{Status: "Unknown", Message: "Lua returned an invalid health status"}
	for source, tc := range map[string]struct {
		expected *Health
		err      string
	}{
		`return {status = "Degraded", message = "why", other = 1}`: {expected: &Health{Status: "Degraded", Message: "why"}},
		`return {status = "Degraded"}, {status = "Healthy"}`:       {expected: &Health{Status: "Healthy"}},
		`return {status = "Healthy", deletionMessage = "why"}`:     {expected: &Health{Status: "Healthy", DeletionMessage: "why"}},
		`return {status = "healthy"}`:                              {expected: invalid},
		`return {message = "no status"}`:                           {expected: invalid},
		``:                                                         {},
		`return nil`:                                               {},
		`return {}`:                                                {expected: &Health{}},
		`return {"Healthy"}`:                                       {expected: &Health{}},
		`return {status = "Healthy", message = 1}`:                 {expected: &Health{}},
		`return {status = "Healthy", deletionMessage = 1}`:         {expected: &Health{}},
		`return "Healthy"`:                                         {err: "expect table output from Lua script, not string"},
		"\nerror('boom')":                                          {err: "<string>:2: boom"},
		`error("100% boom", 0)`:                                    {err: "100% boom"},
		`while true do pcall(function() while true do end end) end`: {err: "<string>:1: context deadline exceeded"},
		`local t = {} for i = 1, 5000 do t = {t} end return t`:      {err: "the result nests more than 1000 tables"},
	} {
		t.Run(source, func(t *testing.T) {
			actual, err := Runtime{}.RunHealthCheck(t.Context(), &Script{Source: source}, nil)
			if !cmp.Equal(actual, tc.expected) || getErrorText(err) != tc.err {
				t.Errorf("RunHealthCheck = %v, %v; expected %v, %s", actual, err, tc.expected, tc.err)
			}
		})
	}
}

func TestErrorsNameTheLineOfTheFile(t *testing.T) {
	for source, line := range map[string]int{
		"local a\nreturn a.b": 12,
		"\n\nif if":           13,
		"\nbreak":             12,
		"error('plain', 0)":   0,
	} {
		_, err := Runtime{}.RunHealthCheck(t.Context(), &Script{Source: source, File: "cm.yaml", Offset: 10}, nil)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.File != "cm.yaml" || failure.Line != line {
			t.Errorf("%q: actual %#v, expected line %d of cm.yaml", source, err, line)
		}
	}
}

// evaluateExpression returns the value of an expression as text, or its error.
func evaluateExpression(t *testing.T, r Runtime, expression string, obj map[string]any) string {
	t.Helper()
	actual, err := r.RunHealthCheck(t.Context(), &Script{Source: `return {status = "Healthy", message = tostring(` + expression + `)}`}, obj)
	if err != nil {
		return err.Error()
	}
	return actual.Message
}

func TestScriptEnvironment(t *testing.T) {
	obj := decodeJSON(t, `{"none": null, "list": [1, null, 3], "map": {"b": 1, "a": 2, "c": 3}}`)
	obj["whole"] = int64(7)
	obj["number"] = json.Number("8")
	obj["other"] = []string{"x"}
	now := func() time.Time { return time.Date(2026, 3, 2, 23, 30, 0, 0, time.FixedZone("", -3600)) }
	for expression, expected := range map[string]string{
		`obj.none`:                                              "nil",
		`table.concat(obj.list, " ")`:                           "1 3",
		`obj.whole .. type(obj.number)`:                         "7string",
		`obj.other`:                                             "nil",
		`next(obj.map)`:                                         "c",
		`next(actionParams) or "empty"`:                         "empty",
		`string or math or os or io`:                            "nil",
		`require("os").clock`:                                   "nil",
		`require("os").date("%F %X")`:                           "2026-03-03 00:30:00",
		`require("os").date("!%F", 86400)`:                      "1970-01-02",
		`require("os").time()`:                                  "1772497800",
		`require("os").time({year = 1970, month = 1, day = 1})`: "43200",
	} {
		if actual := evaluateExpression(t, Runtime{Now: now, KeyOrder: Descending}, "("+expression+")", obj); actual != expected {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
	const withOpenLibs = `("a"):upper() .. math.floor(1.5) .. os.date("%Y") .. require("os").date("%m")`
	if actual := evaluateExpression(t, Runtime{OpenLibs: true, Now: now}, withOpenLibs, nil); actual != "A1202603" {
		t.Errorf("%s = %s, expected A1202603", withOpenLibs, actual)
	}
}

func TestOpenLibrariesAreAvailableIndirectly(t *testing.T) {
	for _, expression := range []string{
		`(function() return math end)()`, `_G["ma" .. "th"]`, `getfenv()["ma" .. "th"]`,
		`require("ma" .. "th")`, `loadstring("return math")()`,
	} {
		if actual := evaluateExpression(t, Runtime{OpenLibs: true}, expression+".floor(1.5)", nil); actual != "1" {
			t.Errorf("%s: actual %s", expression, actual)
		}
	}
}

func TestScriptsAreSandboxed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("module.lua", []byte("return 'read'"), 0o644); err != nil {
		t.Fatal(err)
	}
	for expression, expected := range map[string]string{
		`dofile("module.lua")`:                          "dofile is not available",
		`loadfile("module.lua")`:                        "loadfile is not available",
		`require("module")`:                             "module module not found",
		`io.open("made", "w")`:                          "io.open is not available",
		`require("io").popen("touch made")`:             "io.popen is not available",
		`os.execute("touch made")`:                      "os.execute is not available",
		`package.loaded.os.remove("module.lua")`:        "os.remove is not available",
		`loadstring("return os.getenv('PATH')")()`:      "os.getenv is not available",
		`os.exit(3)`:                                    "os.exit is not available",
		`("x"):rep(1e12)`:                               "more than 64 MiB",
		`table.concat({1, 2, 3}, ("x"):rep(30 * 2^20))`: "more than 64 MiB",
	} {
		if actual := evaluateExpression(t, Runtime{OpenLibs: true}, expression, nil); !strings.Contains(actual, expected) {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
	if files, _ := filepath.Glob("*"); !cmp.Equal(files, []string{"module.lua"}) {
		t.Errorf("the directory now has %v", files)
	}
}

func TestRunsAreIsolated(t *testing.T) {
	probe := &Script{Source: `return {status = "Healthy",
		message = tostring(trace or table.trace or obj.trace or pcall(function() return (1).trace end))}`}
	for _, source := range []string{
		`trace = 1`, `table.trace = 1`, `obj.trace = 1`, `tostring = nil`, `rawset(table, "trace", 1)`, `local function f() trace = 1 end f()`,
		`_G.trace = 1`, `getfenv(0).trace = 1`, `getfenv(type).table.trace = 1`, `package.loaded.table.trace = 1`, `require("table").trace = 1`,
		`loadstring("table.trace = 1")()`, `setmetatable(1, {__index = {}})`, `return 1, 2, 3`, `trace = 1 error("stop")`,
		`local function f() return 1 + f() end pcall(f)`,
	} {
		obj := map[string]any{}
		_, _ = Runtime{}.RunHealthCheck(t.Context(), &Script{Source: source}, obj)
		if actual, err := (Runtime{}).RunHealthCheck(t.Context(), probe, obj); err != nil || actual.Message != "false" {
			t.Errorf("after %s, the next script returns %v, %v", source, actual, err)
		}
	}
}

func TestRunsWithOpenLibrariesAreIsolated(t *testing.T) {
	const probe = `string.trace or ("").trace or math.trace or ("a"):upper()`
	for _, source := range []string{`string.trace = 1`, `("").__index.trace = 1`, `math.trace = 1`, `string.__index = {}`} {
		_, _ = Runtime{OpenLibs: true}.RunHealthCheck(t.Context(), &Script{Source: source}, nil)
		if actual := evaluateExpression(t, Runtime{OpenLibs: true}, probe, nil); actual != "A" {
			t.Errorf("after %s, the next script returns %s", source, actual)
		}
		if actual := evaluateExpression(t, Runtime{}, `string or math or pcall(function() return ("").len end)`, nil); actual != "false" {
			t.Errorf("after %s, a script without open libraries returns %s", source, actual)
		}
	}

	const extension = `(function() string.shout = string.upper return ("a"):shout() end)()`
	if actual := evaluateExpression(t, Runtime{OpenLibs: true}, extension, nil); actual != "A" {
		t.Errorf("%s = %s, expected A", extension, actual)
	}
}

func TestDiscoverActions(t *testing.T) {
	actual, err := Runtime{}.DiscoverActions(t.Context(), []*Script{
		{Source: `return {stop = {disabled = true, iconClass = "fa"}, scale = {params = {{name = "replicas", default = "1"}}}}`},
		{Source: `return {}`},
		{Source: `return {stop = {displayName = "loses"}, restart = {}}`},
	}, nil)
	expected := []Action{{Name: "restart"}, {Name: "scale", Params: []Param{{"replicas"}}}, {Name: "stop", Disabled: true, IconClass: "fa"}}
	if diff := cmp.Diff(expected, actual); diff != "" || err != nil {
		t.Errorf("DiscoverActions: %v (-expected +actual):\n%s", err, diff)
	}
	for _, source := range []string{`return`, `return {"stop"}`, `return {stop = {disabled = "yes"}}`} {
		if actual, err := (Runtime{}).DiscoverActions(t.Context(), []*Script{{Source: source}}, nil); err == nil {
			t.Errorf("%s: actual %v, expected an error", source, actual)
		}
	}
}

func TestRunAction(t *testing.T) {
	const input = `{"kind": "Widget", "map": {}, "list": [], "rules": [{}, {"from": {}}]}`
	for name, tc := range map[string]struct {
		source   string
		expected []Change
		err      string
	}{
		"empty maps are restored, except as list elements or at new keys": {
			source: `obj.new = {} obj.size = actionParams.size return obj`,
			expected: []Change{
				{Patch, decodeJSON(t, `{"kind": "Widget", "map": {}, "list": [], "rules": [[], {"from": {}}], "new": [], "size": "3"}`)},
			},
		},
		"empty maps of a created object are not restored": {
			source: `return {{operation = "create", resource = {kind = "Job", map = {}}},
				{operation = "patch", resource = {kind = "Widget", map = {}}}}`,
			expected: []Change{{Create, decodeJSON(t, `{"kind": "Job", "map": []}`)}, {Patch, decodeJSON(t, `{"kind": "Widget", "map": {}}`)}},
		},
		"delete is unsupported": {source: `return {{operation = "delete", resource = obj}}`, err: "unsupported operation: delete"},
		"a result needs a kind": {source: `obj.kind = nil return obj`, err: "the action returned an object that has no kind"},
		"an empty result":       {source: `return {}`, err: "the action returned an empty table"},
		"no result":             {source: `return`, err: "expect table output from Lua script, not nil"},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := Runtime{}.RunAction(t.Context(), &Script{Source: tc.source}, decodeJSON(t, input), map[string]string{"size": "3"})
			if diff := cmp.Diff(tc.expected, actual); diff != "" || getErrorText(err) != tc.err {
				t.Errorf("RunAction: error %v, expected %q (-expected +actual):\n%s", err, tc.err, diff)
			}
		})
	}
}

func TestCoverage(t *testing.T) {
	script := &Script{Offset: 100, Source: `local rules = { unused = function()
  return 1
end }
-- A comment is not a statement.
if obj.a then return {status = "Healthy"} end
if obj.b then
  error("b")
elseif obj.c then
  return
end`}
	coverage := &Coverage{}
	for _, step := range []struct {
		key    string
		missed []int
	}{{"b", []int{102, 105, 108, 109}}, {"a", []int{102, 108, 109}}, {"c", []int{102}}} {
		_, err := Runtime{Coverage: coverage}.RunHealthCheck(t.Context(), script, map[string]any{step.key: true})
		_, uninstrumentedErr := Runtime{}.RunHealthCheck(t.Context(), script, map[string]any{step.key: true})
		if getErrorText(err) != getErrorText(uninstrumentedErr) {
			t.Errorf("instrumentation changed the error from %v to %v", uninstrumentedErr, err)
		}
		if total, missed, err := coverage.GetLineCoverage(script); total != 7 || !cmp.Equal(missed, step.missed) || err != nil {
			t.Errorf("after %s: GetLineCoverage = %d, %v, %v; expected 7, %v", step.key, total, missed, err, step.missed)
		}
	}
}
