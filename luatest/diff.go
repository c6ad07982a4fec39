package luatest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// A comparison finds the differences between two decoded JSON values.
type comparison struct {
	// subset allows fields in the actual value that the expected value lacks.
	subset  bool
	ignored []string
}

var exactComparison comparison

//go:embed argocd-ignored.yaml
var argoCDIgnoredFile []byte

var getArgoCDIgnoredFields = sync.OnceValue(func() map[string][]string {
	var byKind map[string][]string
	if err := yaml.Unmarshal(argoCDIgnoredFile, &byKind); err != nil {
		panic(err)
	}
	return byKind
})

func newArgoCDComparison(kind lua.Kind) comparison {
	return comparison{subset: true, ignored: slices.Concat(getArgoCDIgnoredFields()["*"], getArgoCDIgnoredFields()[kind.String()])}
}

// diff returns a "-" line with the expected value and a "+" line with the actual value for
// each path at which they differ. A null equals an absent value, because Lua has only nil.
func (c comparison) diff(path string, expected, actual any) []string {
	if slices.Contains(c.ignored, path) {
		return nil
	}
	expectedMap, expectedIsMap := expected.(map[string]any)
	actualMap, actualIsMap := actual.(map[string]any)
	expectedList, expectedIsList := expected.([]any)
	actualList, actualIsList := actual.([]any)

	var lines []string
	switch {
	case expectedIsMap && actualIsMap:
		keys := slices.Collect(maps.Keys(expectedMap))
		if !c.subset {
			keys = slices.AppendSeq(keys, maps.Keys(actualMap))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			lines = append(lines, c.diff(strings.TrimPrefix(path+"."+key, "."), expectedMap[key], actualMap[key])...)
		}
	case expectedIsList && actualIsList && len(expectedList) == len(actualList):
		for i := range expectedList {
			lines = append(lines, c.diff(fmt.Sprintf("%s[%d]", path, i), expectedList[i], actualList[i])...)
		}
	case !reflect.DeepEqual(expected, actual):
		lines = slices.Concat(formatDiffLine("-", path, expected), formatDiffLine("+", path, actual))
	}
	return lines
}

func formatDiffLine(sign, path string, value any) []string {
	if value == nil {
		return nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil { // JSON cannot encode YAML's .inf and .nan.
		fmt.Fprint(&text, value)
	}
	return []string{sign + " " + path + ": " + strings.TrimSpace(text.String())}
}

// toGenericJSON converts a script's typed result to decoded JSON. It cannot fail, because the result was decoded from JSON.
func toGenericJSON(value any) any {
	var decoded any
	encoded, _ := json.Marshal(value)
	_ = json.Unmarshal(encoded, &decoded)
	return decoded
}
