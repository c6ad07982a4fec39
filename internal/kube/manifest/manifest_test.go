package manifest

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "sigs.k8s.io/yaml"
)

const (
	manifestHeader = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	yamlManifest   = manifestHeader + "data:\n  owner: \"{{ tenant.name }}\"\n  text: |\n    é😀\n"
	jsonManifest   = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, ` +
		`"data": {"owner": "{{ tenant.name }}", "text": "é\ud83d\ude00\n"}}`
)

func TestParseAcceptsFormatVariants(t *testing.T) {
	expected := map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"},
		"data": map[string]any{"owner": "{{ tenant.name }}", "text": "é😀\n"},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(yamlManifest)
	item := "- " + strings.ReplaceAll(yamlManifest, "\n", "\n  ")
	const untypedItem = "- metadata: {name: a}\n  data: {owner: '{{ tenant.name }}', text: \"é😀\\n\"}"
	const mergedData = "data:\n  owner: '{{ tenant.name }}'\n  <<: [&x {owner: b, text: \"é😀\\n\"}, *x, {text: c}]\n"
	for name, tc := range map[string]struct {
		input string
		line  int
	}{
		"plain YAML":                  {yamlManifest, 1},
		"byte order mark":             {"\ufeff" + yamlManifest, 1},
		"UTF-16":                      {utf16, 1},
		"CRLF":                        {strings.ReplaceAll("---\n"+yamlManifest, "\n", "\r\n"), 2},
		"empty and comment documents": {"---\n---\n# note\n---\n" + yamlManifest + "---\n# end\n...\n", 5},
		"List":                        {"apiVersion: v1\nkind: List\nitems:\n" + item, 4},
		"followed by an empty List":   {yamlManifest + "---\napiVersion: v1\nkind: List\nitems:\n", 1},
		"typed list":                  {"apiVersion: v1\nkind: ConfigMapList\nitems:\n" + untypedItem, 4},
		"merge key precedence":        {manifestHeader + mergedData, 1},
		"unquoted placeholder":        {strings.ReplaceAll(yamlManifest, `"`, ""), 1},
		"JSON":                        {"\ufeff\n\t" + jsonManifest, 2},
		"JSON array":                  {"[\n\n" + jsonManifest + "]", 3},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse("a.yaml", []byte(tc.input))
			if err != nil || len(objects) != 1 {
				t.Fatalf("Parse returned %d objects and error %v, expected 1 object", len(objects), err)
			}
			if diff := cmp.Diff(expected, objects[0].Object); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
			if actual := objects[0].Position; actual != (Position{"a.yaml", tc.line}) {
				t.Errorf("position %v, expected line %d", actual, tc.line)
			}
		})
	}
}

func TestValuesMatchKubectl(t *testing.T) {
	for _, value := range strings.Fields(`2 0.5 2.0 1e3 -1 0644 0x1F 1_000 500m 1Gi yes Off "no" true ~ 2024-01-02 1.2.3 12:30
		9223372036854775807 18446744073709551615 [] {} [{}]`) {
		input := []byte(manifestHeader + "value: " + value)
		var expected unstructured.Unstructured
		if err := kubeyaml.Unmarshal(input, &expected); err != nil {
			t.Fatal(err)
		}
		actual, err := Parse("a.yaml", input)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected.Object, actual[0].Object); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", value, diff)
		}
	}
}

func TestUnquotedValuesAreAcceptedWithAWarning(t *testing.T) {
	const tenant = "apiVersion: capsule.clastix.io/v1beta2\nkind: Tenant\n" +
		"spec: {data: {ratio: 0.5}, items: [{hard: {cpu: %s, pods: 2}}], label: %s}\n"
	objects, err := Parse("a.yaml", fmt.Appendf(nil, tenant+"---\n"+tenant, `0.25`, `{{ namespace }}`, `"0.25"`, `"{{ namespace }}"`))
	if err != nil {
		t.Fatal(err)
	}
	unquoted, quoted := objects[0], objects[1]
	if diff := cmp.Diff(quoted.Object, unquoted.Object); diff != "" {
		t.Errorf("(-quoted +unquoted):\n%s", diff)
	}
	if len(unquoted.Warnings) != 2 || !strings.HasPrefix(unquoted.Warnings[0], "put 0.25 in quotes") || quoted.Warnings != nil {
		t.Errorf("warnings are %q and %q, expected two and none", unquoted.Warnings, quoted.Warnings)
	}
}

func TestParseErrorMessages(t *testing.T) {
	nestedAliases := manifestHeader + "x0: &x0 [a, a, a, a, a, a, a, a]\n"
	for i := range 12 {
		nestedAliases += fmt.Sprintf("x%d: &x%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*x%d,", i), 8))
	}
	for name, tc := range map[string]struct{ input, expected string }{
		"tab":                   {manifestHeader + "data:\n\ta: b\n", "a.yaml:6: invalid YAML: a tab"},
		"no-break space":        {strings.Replace(manifestHeader, " ", "\u00a0", 1), "a.yaml:1: invalid YAML: a no-break space"},
		"code fence":            {"```yaml\n" + manifestHeader + "```", "a.yaml:1: a Markdown code fence"},
		"Latin-1":               {manifestHeader + "data: {a: caf\xe9s}", "a.yaml:5: a character that is not UTF-8"},
		"on the first line":     {"a: b: c", "a.yaml:1: invalid YAML"},
		"in a later document":   {manifestHeader + "---\n" + manifestHeader + "a: b: c\n", "a.yaml:10: invalid YAML"},
		"duplicate key":         {manifestHeader + "  name: b\n", `a.yaml:5: duplicate key "name", first set on line 4`},
		"duplicate key in JSON": {"{\"apiVersion\": \"v1\",\n\"kind\": \"A\",\n\"kind\": \"B\"}", `a.yaml:3: duplicate key "kind"`},
		"duplicate items":       {"apiVersion: v1\nkind: List\nitems: []\nitems: []", `a.yaml:4: duplicate key "items"`},
		"missing separator":     {manifestHeader + manifestHeader, `is a "---" missing`},
		"stray separator":       {manifestHeader + "---\ndata: {}\n", "a.yaml:6: this document has no apiVersion"},
		"misspelled apiVersion": {"apiversion: v1\nkind: Secret\nmetadata: {name: a}", "a.yaml:1: the Secret needs an apiVersion"},
		"no kind":               {"apiVersion: v1\nmetadata: {name: a}", "a.yaml:1: the object has no kind"},
		"numeric name":          {"apiVersion: v1\nkind: Secret\nmetadata:\n  name: 7", "a.yaml:4: metadata.name must be a string"},
		"numeric annotation": {
			manifestHeader + "  annotations:\n    wave: 1", `a.yaml:6: the value of "wave" in metadata.annotations must be a string`,
		},
		"Helm control flow":      {manifestHeader + "{{- if .Values.on }}\ndata: {}\n{{- end }}", "a.yaml:5: this is a Helm template"},
		"Helm value":             {manifestHeader + "data:\n  a: {{ .Values.a }}", "a.yaml:6: this is a Helm template"},
		"Helm in the namespace":  {manifestHeader + "  namespace: x-{{ .Release.Name }}", "a.yaml:5: this is a Helm template"},
		"placeholder and suffix": {manifestHeader + "data:\n  a: {{ tenant.name }}-x", "a.yaml:6: invalid YAML: a value that starts with {{"},
		"merge conflict":         {manifestHeader + "<<<<<<< HEAD\na: b\n=======\n", "a.yaml:5: an unresolved merge conflict"},
		"infinity":               {manifestHeader + "a: .inf", "a.yaml:5: .inf is not a number"},
		"non-UTF-8 binary":       {manifestHeader + "data: {a: !!binary 9Q==}", "a.yaml:5: this !!binary value is not UTF-8"},
		"deep nesting":           {manifestHeader + "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "limit of 100 levels"},
		"recursive alias":        {manifestHeader + "a: &a [*a]", "limit of 100 levels"},
		"nested aliases":         {nestedAliases, "aliases expand to more than the limit"},
		"oversized file":         {strings.Repeat("#", MaxFileSize+1), "a.yaml: the file is larger than the limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse("a.yaml", []byte(tc.input))
			if err == nil || !strings.Contains(err.Error(), tc.expected) || objects != nil {
				t.Errorf("Parse returned %d objects and error %v, expected error %q", len(objects), err, tc.expected)
			}
		})
	}
}

func TestReadTree(t *testing.T) {
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"app/b.yml": manifestHeader, "app/a/c.JSON": jsonManifest + "\n" + jsonManifest, "other.yaml": manifestHeader,
		"app/README.md": "# {{", "app/.github/ci.yaml": "[", "app/package.json": `{"name": "x"}`,
		"app/values.yaml": "kind: large\nsize: 1\nsize: 2", "app/empty.yaml": "",
		"app/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	contents, err := readTree(files, "app", path.Clean)
	var actual []string
	for _, object := range contents.Objects {
		actual = append(actual, object.String())
	}
	if diff := cmp.Diff([]string{"app/a/c.JSON:1", "app/a/c.JSON:2", "app/b.yml:1"}, actual); diff != "" || err != nil {
		t.Errorf("error %v (-expected +actual):\n%s", err, diff)
	}

	files["app/x.yaml"] = &fstest.MapFile{Data: []byte(manifestHeader + manifestHeader)}
	files["app/y.yaml"] = files["app/x.yaml"]
	if _, err := readTree(files, "app", path.Clean); err == nil || strings.Count(err.Error(), "duplicate key") != 2 {
		t.Errorf("error %v, expected a duplicate key in each of two files", err)
	}

	files["app/z/Chart.yaml"] = &fstest.MapFile{}
	_, err = readTree(files, "app", path.Clean)
	if err == nil || !strings.Contains(err.Error(), "app/z/Chart.yaml: a Helm chart is not plain manifests") {
		t.Errorf("error %v, expected Chart.yaml to be rejected", err)
	}
}

func BenchmarkParse10000(b *testing.B) {
	data := bytes.Repeat([]byte("---\n"+yamlManifest), 10_000)
	for b.Loop() {
		if _, err := Parse("a.yaml", data); err != nil {
			b.Fatal(err)
		}
	}
}
