package template

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/go-cmp/cmp"
	"github.com/mitchellh/copystructure"
)

// A render does not modify its data, is deterministic, and quotes no value in an error.
func FuzzRender(f *testing.F) {
	f.Add(`{{ .tenant.metadata.name | upper | printf "%s-%d" }} {{ .namespace.metadata.annotations.note }}`, false)
	f.Add(`{{ range $i, $h := .tenant.spec.data.hosts }}{{ if $i }}|{{ else }}{{ continue }}{{ end }}`+
		`{{ $h }}{{ end }}{{ .namespace }}`, true)
	f.Add(`{{ define "a" }}{{ with .data }}{{ set . "count" (add .count 1) | toYaml }}{{ end }}{{ end }}`+
		`{{ template "a" .tenant.spec }}`, false)
	f.Add(`{{ $d := .tenant.spec.data }}{{ keys $d }}{{ values $d }}{{ sortAlpha $d.hosts }}{{ index $d.hosts $d.password }}`, false)
	f.Fuzz(func(t *testing.T, text string, regex bool) {
		assertRenderInvariants(t, text, Options{Regex: regex}, newTestData(t, "a.b"))
	})
}

func assertRenderInvariants(t *testing.T, text string, options Options, original map[string]any) {
	parsed, err := Parse(text, options)
	if err != nil {
		return
	}
	data := copystructure.Must(copystructure.Copy(original)).(map[string]any)
	first, err := parsed.Render(data)
	second, secondErr := parsed.Render(data)
	if errors.Is(errors.Join(err, secondErr), ErrTimeout) {
		return
	}
	if first != second || (err == nil) != (secondErr == nil) {
		t.Errorf("%s gave %q, %v and then %q, %v", text, first, err, second, secondErr)
	}
	_, isFail := errors.AsType[*FailError](err)
	if err != nil && strings.Contains(err.Error(), secret) && !isFail && !strings.Contains(text, secret) {
		t.Errorf("%s gave an error that quotes a value: %v", text, err)
	}
	if !reflect.DeepEqual(original, data) {
		t.Errorf("%s changed its data:\n%s", text, cmp.Diff(original, data))
	}
}

// The fuzzer rarely produces a function's name, so this test calls each function with arguments of many types.
func TestPureFunctionsSatisfyRenderInvariants(t *testing.T) {
	values := []string{
		"nil", "0", "-1", "2", "1.5", "true", `""`, `"hosts"`, `"1.2.3"`, `"a: [b]"`, "$d.password",
		"$d", "$d.hosts", ".tenant.status.owners", "(first .tenant.status.owners).clusterRoles", "(list 3 nil $d 1)", `(semver "1.2.3")`,
	}
	data := newTestData(t, "a.b")
	for entry := range strings.FieldsSeq(pureNames) {
		name, _, _ := strings.Cut(entry, "/")
		calls := []string{name}
		signature := loadFunctions()[name].body.Type()
		for range signature.NumIn() {
			calls = appendArgument(calls, values)
		}
		if signature.IsVariadic() {
			calls = append(calls, appendArgument(calls, values)...)
		}
		for _, call := range calls {
			assertRenderInvariants(t, "{{ $d := .tenant.spec.data }}{{ "+call+" }}", Options{}, data)
		}
	}
}

// appendArgument adds each value to each call, and keeps a fixed sample of the results.
func appendArgument(calls, values []string) []string {
	var extended []string
	for _, call := range calls {
		for _, value := range values {
			extended = append(extended, call+" "+value)
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(extended), reflect.Swapper(extended))
	return extended[:min(len(extended), 100)]
}

// FuzzQuoteForCEL checks that a value that is printed into a string literal is the value of that literal.
func FuzzQuoteForCEL(f *testing.F) {
	for _, value := range []string{`solar-dev`, `' || "\`, "a\n'''\x00\u2028", `\' // `} {
		f.Add(value)
	}
	env, err := cel.NewEnv()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			t.Skip("the API server stores only valid UTF-8")
		}
		for _, delimiter := range []string{`'`, `"`, `'''`, `"""`} {
			quoted, err := quoteForCEL("// it's\n"+delimiter, value)
			parsed, issues := env.Parse(delimiter + quoted + delimiter)
			if err := errors.Join(err, issues.Err()); err != nil {
				t.Fatalf("%q is quoted as %s: %v", value, quoted, err)
			}
			if literal := parsed.NativeRep().Expr().AsLiteral(); literal != types.String(value) {
				t.Errorf("%q is quoted as %s, which CEL reads as %q", value, quoted, literal)
			}
		}
	})
}
