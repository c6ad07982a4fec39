package applicationset

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// combination is a matrix or a merge generator.
type combination struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
}

// runChild runs the child generator entry, which is at index in a combination at depth.
func (e *expansion) runChild(entry map[string]any, index, depth int) ([]parameterSet, error) {
	kinds := listGeneratorKinds(entry)
	switch {
	case depth > 1:
		return nil, errors.New("matrix and merge generators can be nested only once")
	case len(kinds) == 0:
		return nil, fmt.Errorf("generators[%d]: %w", index, errNoGenerator)
	case len(kinds) > 1:
		return nil, fmt.Errorf("generators[%d] has both %s and %s: put each in its own entry", index, kinds[0], kinds[1])
	}
	sets, err := e.runGenerator(entry, kinds[0], depth+1)
	if err != nil {
		return nil, fmt.Errorf("generators[%d]: %w", index, err)
	}
	return sets, nil
}

// generateMatrix runs the second generator once for each parameter set of the first, which it may refer to.
func (e *expansion) generateMatrix(matrix combination, depth int) ([]parameterSet, error) {
	if len(matrix.Generators) != 2 {
		return nil, fmt.Errorf("it has %d generators, expected 2", len(matrix.Generators))
	}
	firstSets, err := e.runChild(matrix.Generators[0], 0, depth)
	if err != nil {
		return nil, err
	}
	var (
		product, secondSets []parameterSet
		previous            map[string]any
	)
	for _, first := range firstSets {
		second, err := e.interpolateGenerator(matrix.Generators[1], first.values)
		if err != nil {
			return nil, first.addOrigin(fmt.Errorf("generators[1]%w", err))
		}
		if !reflect.DeepEqual(second, previous) {
			secondSets, err = e.runChild(second, 1, depth)
			if err != nil {
				return nil, first.addOrigin(err)
			}
			previous = second
		}
		if len(product)+len(secondSets) > maxParameterSets {
			return nil, errTooManySets
		}
		for _, set := range secondSets {
			if err := e.validateDisjoint(first.values, set.values); err != nil {
				return nil, err
			}
			product = append(product, parameterSet{values: mergeMaps(set.values, first.values), files: appendUnique(first.files, set.files...)})
		}
	}
	return product, nil
}

// interpolateGenerator renders the generator entry with parameters. An item of its field values that needs another
// parameter stays a template, which the generator then renders with its own.
func (e *expansion) interpolateGenerator(entry, parameters map[string]any) (map[string]any, error) {
	entry = maps.Clone(entry)
	deferred := map[string]any{}
	for _, kind := range []string{"git", "clusters"} {
		fields, _ := entry[kind].(map[string]any)
		values, hasValues := fields["values"].(map[string]any)
		if !hasValues {
			continue
		}
		values = maps.Clone(values)
		for key, value := range values {
			if rendered, err := e.strictTemplates.renderValue(value, parameters); err == nil {
				values[key] = rendered
			}
		}
		deferred[kind] = map[string]any{"values": values}
		entry[kind] = applyMergePatch(fields, map[string]any{"values": nil})
	}
	rendered, err := e.templates.renderValue(entry, parameters)
	if err != nil {
		return nil, err
	}
	return mergeMaps(rendered.(map[string]any), deferred), nil
}

// validateDisjoint returns an error if the generators of a matrix disagree on a parameter. With Go templates, the first wins.
func (e *expansion) validateDisjoint(first, second map[string]any) error {
	if e.GoTemplate {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(first)) {
		if value, found := second[key]; found && !reflect.DeepEqual(value, first[key]) {
			return fmt.Errorf("both generators set the parameter %q, to different values: rename one, or set pathParamPrefix", key)
		}
	}
	return nil
}

// generateMerge overrides the parameter sets of the first generator with the later ones that have the same merge keys.
func (e *expansion) generateMerge(merge combination, depth int) ([]parameterSet, error) {
	if len(merge.Generators) < 2 || len(merge.MergeKeys) == 0 {
		return nil, errors.New("it needs mergeKeys and at least 2 generators")
	}
	var (
		merged      []parameterSet
		baseIndexes map[string]int
	)
	for index, entry := range merge.Generators {
		sets, err := e.runChild(entry, index, depth)
		if err != nil {
			return nil, err
		}
		indexes, err := indexByMergeKeys(sets, merge.MergeKeys)
		if err != nil {
			return nil, fmt.Errorf("generators[%d]: %w", index, err)
		}
		if index == 0 {
			merged, baseIndexes = sets, indexes
			continue
		}
		for key, setIndex := range indexes {
			if baseIndex, found := baseIndexes[key]; found {
				merged[baseIndex] = mergeSets(merged[baseIndex], sets[setIndex])
			}
		}
	}
	return merged, nil
}

func indexByMergeKeys(sets []parameterSet, mergeKeys []string) (map[string]int, error) {
	indexes := make(map[string]int, len(sets))
	for index, set := range sets {
		keyValues := map[string]any{}
		for _, name := range mergeKeys {
			keyValues[name] = set.values[name]
		}
		key, err := json.Marshal(keyValues)
		if err != nil {
			return nil, err
		}
		if _, isDuplicate := indexes[string(key)]; isDuplicate {
			return nil, set.addOrigin(fmt.Errorf("two parameter sets have the merge keys %s", key))
		}
		indexes[string(key)] = index
	}
	return indexes, nil
}
