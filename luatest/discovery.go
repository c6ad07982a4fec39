package luatest

import (
	"context"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

type discoveryCheck struct {
	expected []lua.Action
	lenient  bool
}

func readDiscoveryCheck(s *suite) (check, fields) {
	c := &discoveryCheck{lenient: s.lenient}
	readAction := func(node *yaml.Node) error {
		var entry lua.Action
		readParam := func(node *yaml.Node) error {
			entry.Params = append(entry.Params, lua.Param{})
			return s.decode(node, fields{"name": &entry.Params[len(entry.Params)-1].Name})
		}
		err := s.decode(node, fields{
			"name":        &entry.Name,
			"disabled":    &entry.Disabled,
			"iconClass":   &entry.IconClass,
			"displayName": &entry.DisplayName,
			"params":      s.newListReader(readParam),
		})
		c.expected = append(c.expected, entry)
		return err
	}
	return c, fields{"result": s.newListReader(readAction)}
}

func (*discoveryCheck) getLabel() string      { return "discovery" }
func (*discoveryCheck) getScriptFile() string { return lua.DiscoveryFile }

func (*discoveryCheck) findScripts(library *lua.Library, kind lua.Kind) []*lua.Script {
	return library.FindDiscovery(kind)
}

func (*discoveryCheck) run(ctx context.Context, call invocation) (any, error) {
	return call.DiscoverActions(ctx, call.scripts, call.input)
}

func (c *discoveryCheck) compare(_ map[string]any, actual scriptResult) ([]string, error) {
	if actual.err != nil {
		return nil, actual.err
	}
	var differences []string
	unpaired := slices.Clone(c.expected)
	for _, action := range actual.value.([]lua.Action) {
		i := slices.IndexFunc(unpaired, func(entry lua.Action) bool { return reflect.DeepEqual(entry, action) })
		if i < 0 {
			i = slices.IndexFunc(unpaired, func(entry lua.Action) bool { return entry.Name == action.Name })
		}
		var expected any
		if i >= 0 {
			expected = toGenericJSON(unpaired[i])
			unpaired = slices.Delete(unpaired, i, i+1)
		}
		differences = append(differences, exactComparison.diff(action.Name, expected, toGenericJSON(action))...)
	}
	if !c.lenient { // Argo CD ignores an expected action that discovery does not return.
		for _, action := range unpaired {
			differences = append(differences, exactComparison.diff(action.Name, toGenericJSON(action), nil)...)
		}
	}
	return differences, nil
}

func (*discoveryCheck) updateExpectation(e *editor, actual scriptResult) error {
	return e.setField("result", append([]lua.Action{}, actual.value.([]lua.Action)...))
}
