package template

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

const secret = "hunter2"

func newTestData(t *testing.T, note string) map[string]any {
	t.Helper()
	var tenant v1beta2.Tenant
	if err := yaml.UnmarshalStrict([]byte(`
metadata: {name: solar, uid: abc}
spec:
  data: {count: 3, pattern: "a|b", password: `+secret+`, hosts: [x, z]}
  additionalRoleBindings:
  - {clusterRoleName: view, subjects: [{kind: User, name: solar-owner}, {kind: Group, name: auditors}]}
status:
  owners: [{kind: User, name: solar-owner, clusterRoles: [view, admin]}]`), &tenant); err != nil {
		t.Fatal(err)
	}
	data, err := BuildData(&tenant, &corev1.Namespace{Name: "solar-dev", Annotations: map[string]string{"note": note}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func renderText(text string, options Options, data map[string]any) (string, error) {
	parsed, err := Parse(text, options)
	if err != nil {
		return "", err
	}
	return parsed.Render(data)
}

func TestRender(t *testing.T) {
	for text, expected := range map[string]string{
		``: "",
		`{{ .tenant.metadata.name }}/{{ .namespace.metadata.name | upper }}`:               "solar/SOLAR-DEV",
		`{{ range .tenant.rbac }}{{ .Kind }}:{{ .Name }}={{ join "+" .Roles }} {{ end }}`:  "Group:auditors=view User:solar-owner=admin+view ",
		`{{ hasKey .tenant.metadata "uid" }} {{ .tenant.metadata | hasKey "name" }}`:       "false true",
		`{{ index .namespace.metadata.labels "absent" | default "none" }}`:                 "none",
		`{{ repeat .tenant.spec.data.count "x" }}`:                                         "xxx",
		`{{ dig "spec" "data" "count" 0 .tenant }} {{ dig "spec" "absent" "-" .tenant }}`:  "3 -",
		`{{ append (list 1) 2 }} {{ list 1 | append 2 }} {{ slice (list 1 2 3) 1 }}`:       "[1 2] [1 2] [2 3]",
		`{{ keys (dict "b" 1 "a" 2 "c" 3) }} {{ values (dict "b" 1 "a" 2) }}`:              "[a b c] [2 1]",
		`{{ if eq .tenant.spec.data.count 2 3 }}a{{ end }}{{ if 1 | ne 2 }}b{{ end }}`:     "ab",
		`{{ eq (index .tenant "absent") nil }}`:                                            "true",
		`{{ define "x" }}<{{ . }}>{{ end }}{{ range until 2 }}{{ template "x" . }}{{end}}`: "<0><1>",
		`{{ printf "%03d-%s" 7 "a" | b64enc | b64dec }} {{ seq 3 }} {{ untilStep 0 5 2 }}`: "007-a 1 2 3 [0 2 4]",
		`{{ (fromToml "a = 1").a }} {{ toToml (dict "a" "b") }}`:                           "1 a = \"b\"\n",
		`{{ fromYamlArray "[a]" }}{{ fromJsonArray "[1]" }}`:                               "[a][1]",
		`{{ regexReplaceAll "a(.)" "abac" "$1" }} {{ (semver "1.2.3").Minor }}`:            "bc 2",
		`{{ deterministicUUID " a " "b" }}`:                                                "F04CDCED-9736-569D-A610-3F08A4DAAF8C",
	} {
		if actual, err := renderText(text, Options{}, newTestData(t, "")); err != nil || actual != expected {
			t.Errorf("%s = %q, %v; expected %q", text, actual, err, expected)
		}
	}
}

func TestErrorsReportCauseWithoutValues(t *testing.T) {
	const password = ".tenant.spec.data.password"
	for text, expected := range map[string]string{
		"a\n{{ .tenant.spec.absent }}":            `line 2: map has no entry for key "absent"`,
		"\n\n{{ if }}":                            "line 3: missing value for if",
		`{{ fail "no region" }}`:                  "line 1: fail: no region",
		`{{ toInt ` + password + ` }}`:            "toInt cannot use the value",
		`{{ fromJson ` + password + ` }}`:         "fromJson cannot use the value",
		`{{ range ` + password + ` }}{{ end }}`:   "range can't iterate",
		`{{ eq .tenant.spec .tenant.spec.data }}`: "error calling eq",
		`{{ repeat ` + password + ` "x" }}`:       "argument 1 is of type string, expected int",
		`{{ upper }}`:                             "got 0 arguments, expected 1",
		`{{ div 1 0 }}`:                           "div cannot use",
		`{{ now }}`:                               "its result varies",
		`{{ randAlpha 3 }}`:                       "its result varies",

		`{{ range 1000000000 }}{{ end }}`:                                                          "more than 200000 steps",
		`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`:                            "more than 100 deep",
		`{{ range 100000 }}` + strings.Repeat("x", 100) + `{{ end }}`:                              "longer than 4 MiB",
		`{{ $s := "x" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}`:                             "larger than 8 MiB",
		`{{ $l := list 1 }}{{ range 64 }}{{ $l = list $l $l }}{{ end }}`:                           "larger than 8 MiB",
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`:                                        "nested more than 100 deep",
		`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ eq $d $d }}`:                                  "nested more than 100 deep",
		`{{ range 1000 }}{{ $_ := repeat 1000000 "x" }}{{ end }}`:                                  "more than 64 MiB",
		`{{ $t := toDate "2" "22" }}{{ $s := "2" }}{{ range 64 }}{{ $s = $t.Format $s }}{{ end }}`: "larger than 8 MiB",
		`{{ repeat 9000000000 "x" }}`:                                                              "too large",
		`{{ until 9000000000 }}`:                                                                   "too large",
		`{{ untilStep 9223372036854775806 9223372036854775807 7 }}`:                                "too large",
		`{{ indent 9000000000 "x" }}`:                                                              "too large",
		`{{ $s := repeat 100000 "x" }}{{ replace "x" $s $s }}`:                                     "too large",
		`{{ printf (repeat 1000 "%999999[1]d") 1 }}`:                                               "too large",
		`{{ regexFindAll "x.*y|x" (repeat 1000000 "x") -1 }}`:                                      "too large",
		strings.Repeat("x", maxSourceBytes+1):                                                      "longer than 1024 KiB",
	} {
		parsed, err := Parse(text, Options{})
		if err == nil {
			_, err = parsed.execute(&budget{}, newTestData(t, "")) // execute has no timeout, so the test does not depend on load.
		}
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.80s: got error %v, expected %q", text, err, expected)
		}
	}
}

func TestRenderStopsAfterTimeout(t *testing.T) {
	parsed, err := Parse("text", Options{})
	if err != nil {
		t.Fatal(err)
	}
	var b budget
	b.expired.Store(true)
	if text, err := parsed.execute(&b, nil); err == nil {
		t.Errorf("got %q, expected an error", text)
	}
}

func TestEnvironmentAndNetworkFunctionsAreUndefined(t *testing.T) {
	for _, name := range []string{"env", "expandenv", "expandEnv", "getHostByName", "call", hookLeave} {
		if _, err := Parse("{{ "+name+` "x" }}`, Options{Impure: true}); err == nil || !strings.Contains(err.Error(), "no function") {
			t.Errorf("%s: got error %v, expected no such function", name, err)
		}
	}
}

func TestEveryFunctionIsImplemented(t *testing.T) {
	for name, f := range loadFunctions() {
		if !f.body.IsValid() {
			t.Errorf("the library has no function for %s", name)
		}
	}
	for name := range costEstimators {
		if loadFunctions()[name].cost == nil {
			t.Errorf("%s has a cost and is not available", name)
		}
	}
}

func TestOptions(t *testing.T) {
	actual, err := renderText(`{{ .absent }} {{ randAlpha 5 | len }} `+
		`{{ generateAgeKey.Recipient | trunc 4 }} {{ generateAgePQKey.Identity | trunc 17 }}`,
		Options{MissingKey: MissingKeyZero, Impure: true}, newTestData(t, ""))
	if expected := "<no value> 5 age1 AGE-SECRET-KEY-PQ"; err != nil || actual != expected {
		t.Errorf("got %q, %v; expected %q", actual, err, expected)
	}
}

func TestDataIsNotChanged(t *testing.T) {
	data := newTestData(t, "")
	actual, err := renderText(`{{ $_ := set .tenant.metadata "name" "wind" }}{{ .tenant.metadata.name }}`, Options{}, data)
	if err != nil || actual != "wind" {
		t.Errorf("got %q, %v; expected wind", actual, err)
	}
	if diff := cmp.Diff(newTestData(t, ""), data); diff != "" {
		t.Errorf("data (-expected +got):\n%s", diff)
	}
}

func TestNamespaceValuesAreQuotedInRegex(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		note := rapid.StringOf(rapid.RuneFrom([]rune(`a.*|()[\{}$`))).Draw(r, "note")
		quoted := regexp.QuoteMeta(note)
		for text, expected := range map[string]string{
			`{{ .namespace.metadata.annotations.note }}({{ .tenant.spec.data.pattern }})`: quoted + "(a|b)",
			`{{ .namespace.metadata.annotations.note | regexQuoteMeta }}`:                 quoted,
			`{{ range (index . "namespace").metadata.annotations }}{{ . }}{{ end }}`:      quoted,
			`{{ $.namespace.metadata.annotations.note | rawRegex }}`:                      note,
			`{{ join "|" .tenant.spec.data.hosts }}`:                                      "x|z",
		} {
			if actual, err := renderText(text, Options{Regex: true}, newTestData(t, note)); err != nil || actual != expected {
				r.Errorf("%s = %q, %v; expected %q", text, actual, err, expected)
			}
		}
	})
}
