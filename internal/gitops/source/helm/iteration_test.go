package helm

import (
	"encoding/json"
	"strings"
	"testing"
	"text/template"

	"pgregory.net/rapid"
)

// sameNameLoop ranges over teams with one name. The first team gets a new value when a second is added.
const sameNameLoop = `{{ range .Values.sameName }} {{ .id }}={{ randAlpha 20 }}{{ end }}`

// teamLoops print "ID=PASSWORD" for each team.
var teamLoops = []string{
	`{{ range $name, $_ := .Values.byName }} {{ $name }}={{ randAlpha 20 }}{{ end }}`,
	`{{ range .Values.byName }} {{ .name }}={{ randAlpha 20 }}{{ else }} none={{ randAlpha 19 }}{{ end }}`,
	`{{ range .Values.names }} {{ . }}={{ include "password" . }}{{ end }}`,
	`{{ range $i, $team := .Values.teams }} {{ .name }}={{ randAlpha 20 }} {{ .name }}2={{ randAlpha 20 }}{{ end }}`,
	`{{ range .Values.unnamed }} {{ .id }}={{ randAlpha 20 }}{{ end }}`,
	sameNameLoop,
	`{{ range $team := .Values.names }}{{ range list 1 2 3 4 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 4 }}{{ break }}{{ end }}` +
		` {{ $team }}{{ . }}={{ randAlpha 20 }}{{ end }} {{ $team }}={{ randAlpha 20 }}{{ end }}`,
	`{{ range .Values.names }} {{ . }}={{ randAlpha 20 }}{{ end }}{{ range .Values.admins }} admin-{{ . }}={{ randAlpha 20 }}{{ end }}`,
	`{{ range $i := until (len .Values.teams) }} {{ (index $.Values.teams $i).name }}={{ randAlpha 20 }}{{ end }}`,
	`{{ range len .Values.names }} {{ index $.Values.names . }}={{ randAlpha 20 }}{{ end }}`,
	`{{ tpl "{{ range .Values.names }} {{ . }}={{ randAlpha 20 }}{{ end }}" . }}`,
}

func drawNames(t *rapid.T) []string {
	return rapid.SliceOfDistinct(rapid.SampledFrom(strings.Fields("a b c d e f")), rapid.ID).Draw(t, "names")
}

func drawTeamValues(t *rapid.T, names []string) []byte {
	byName := map[string]any{}
	teams := []any{}
	unnamed := []any{}
	sameName := []any{}
	for _, name := range names {
		byName[name] = map[string]any{"name": name, "quota": rapid.IntRange(1, 3).Draw(t, "quota")}
		teams = append(teams, byName[name])
		unnamed = append(unnamed, map[string]any{"id": name})
		sameName = append(sameName, map[string]any{"id": name, "name": "db"})
	}
	data, _ := json.Marshal(map[string]any{
		"names": names, "byName": byName, "teams": teams, "unnamed": unnamed, "sameName": sameName, "admins": drawNames(t),
	})
	return data
}

func TestRandomValueStaysWithItsIteration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		loop := rapid.SampledFrom(teamLoops).Draw(t, "loop")
		chart, err := Load(Files{Data: map[string][]byte{
			ChartFile:          []byte("apiVersion: v2\nname: a\nversion: 1.0.0"),
			"templates/_a.tpl": []byte(`{{ define "password" }}{{ randAlpha 20 }}{{ end }}`),
			"templates/a.yaml": []byte("apiVersion: v1\nkind: A\nresult: '" + loop + " last={{ randAlpha 20 }}'"),
		}})
		if err != nil {
			t.Fatal(err)
		}
		var stored []byte
		passwords := map[string]string{}
		owners := map[string]string{}
		for revision, names := range [][]string{{"a"}, {"b", "a"}, drawNames(t), drawNames(t), drawNames(t), {"b"}} {
			if loop == sameNameLoop && revision == 1 {
				delete(passwords, "a")
			}
			generated, _ := NewGenerated(stored, "")
			objects, err := chart.Render(t.Context(), Release{ValuesFiles: []ValuesFile{{Data: drawTeamValues(t, names)}}}, generated)
			if err != nil {
				t.Fatal(err)
			}
			stored, err = MergeResults(generated.Encode(), stored)
			if err != nil {
				t.Fatal(err)
			}
			for pair := range strings.FieldsSeq(objects[0].Object["result"].(string)) {
				id, password, _ := strings.Cut(pair, "=")
				if previous, found := passwords[id]; found && previous != password {
					t.Fatalf("the password of %s changed", id)
				}
				if owner, found := owners[password]; found && owner != id {
					t.Fatalf("%s received the password of %s", id, owner)
				}
				passwords[id] = password
				owners[password] = id
			}
		}
	})
}

func FuzzInstrumentationPreservesOutput(f *testing.F) {
	for _, text := range []string{
		"a \n{{- range $k, $v := .map -}}\n {{ $k }}={{ $v }} {{- else }}b{{ end }}",
		"{{range $v:=.list}}{{if not $v}}{{continue}}{{end}}{{$v}}{{break}}{{end}}",
		"{{ $k := 0 }}{{ $v := 0 }}{{ range $k, $v = .list }}{{ end }}{{ $k }}{{ $v }}",
		"{{ range $v := .empty }}{{ else }}{{ $v }}{{ end }}{{ range .missing }}{{ else }}a{{ end }}{{ range 3 }}{{ . }}{{ end }}",
		"{{/* range \" }} */}}{{ `{{ range . }}` }}{{ \"}} \\\" index . .\" }}{{ '\"' }} range .list }}",
		"{{ range\n(.list)\n}}{{ . }}{{ end }}{{ $range := 1 }}{{ index (index . `map`).b $range | print }}",
		"{{ range $i, $_ := .list }}{{ (index $.list $i) }}{{ $i | index $.list }}{{ end }}",
		"{{ range .map.a }}{{ end }}", "{{ range $a, $b := 3 }}{{ end }}", "{{ range }}{{ end }}",
		"{{ range $a, $.list }}{{ end }}", "{{range$}}{{end}}", "{{range.list}}{{end}}", "{{range .list}}{{index`a` .}}{{end}}",
	} {
		f.Add(text)
	}
	data := map[string]any{"map": map[string]any{"b": []string{"x", "y"}, "a": "z"}, "list": []any{nil, 1.5, "a"}, "empty": []any{}}
	execute := func(text string) (string, error) {
		parsed, err := template.New("").Option("missingkey=zero").Funcs(newFunctions(nil, Release{}, &capabilityReads{})).Parse(text)
		if err != nil {
			return "", err
		}
		var output strings.Builder
		err = parsed.Execute(&output, data)
		return output.String(), err
	}
	f.Fuzz(func(t *testing.T, text string) {
		instrumented := instrumentTemplate(text)
		expected, expectedErr := execute(text)
		actual, err := execute(instrumented)
		if actual != expected || (err == nil) != (expectedErr == nil) || strings.Count(instrumented, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q gives %q (%v), expected %q (%v)", instrumented, actual, err, expected, expectedErr)
		}
	})
}
