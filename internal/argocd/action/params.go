package action

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// validateParams returns an error for a parameter that the action would ignore. An action that discovery does not list
// declares no parameters, so it accepts those that source references.
func validateParams(actionName, source string, available []lua.Action, params map[string]string) error {
	index := slices.IndexFunc(available, func(action lua.Action) bool { return action.Name == actionName })
	var declared []string
	if index >= 0 {
		for _, param := range available[index].Params {
			declared = append(declared, param.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if slices.Contains(declared, name) || index < 0 && referencesParam(source, name) {
			continue
		}
		return fmt.Errorf("action %q has no parameter %q: it declares %s", actionName, name, cmp.Or(strings.Join(declared, ", "), "none"))
	}
	return nil
}

func referencesParam(source, name string) bool {
	matched, err := regexp.MatchString(`[."']`+regexp.QuoteMeta(name)+`\b`, source)
	return err == nil && matched && strings.Contains(source, "actionParams")
}
