package lua

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// FindEmptyListWarnings returns a warning for each empty list in an action's result where input has no list.
// Lua has one empty table for {} and [], so the script can have meant a map. input is nil for a created object.
func FindEmptyListWarnings(result, input map[string]any) []string {
	var warnings []string
	for _, path := range findNewEmptyLists("", result, input) {
		warnings = append(warnings, strings.TrimPrefix(path, ".")+" is an empty table, which becomes [] and not {}")
	}
	return warnings
}

func findNewEmptyLists(path string, result, input any) []string {
	var paths []string
	switch result := result.(type) {
	case map[string]any:
		inputMap, _ := input.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(result)) {
			paths = append(paths, findNewEmptyLists(path+"."+key, result[key], inputMap[key])...)
		}
	case []any:
		inputList, inputIsList := input.([]any)
		if len(result) == 0 && !inputIsList {
			return []string{path}
		}
		for index, item := range result {
			var inputItem any
			if index < len(inputList) {
				inputItem = inputList[index]
			}
			paths = append(paths, findNewEmptyLists(fmt.Sprintf("%s[%d]", path, index), item, inputItem)...)
		}
	}
	return paths
}
