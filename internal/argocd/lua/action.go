package lua

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// An Action is an entry of a resource's action menu.
type Action struct {
	Name string `json:"name"`
	// Disabled is a hint for clients: Argo CD runs a disabled action if asked to.
	Disabled    bool    `json:"disabled,omitempty"`
	IconClass   string  `json:"iconClass,omitempty"`
	DisplayName string  `json:"displayName,omitempty"`
	Params      []Param `json:"params,omitempty"`
}

// A Param is an input parameter of an action.
type Param struct {
	Name string `json:"name"`
}

// emptyTable is the JSON encoding of an empty Lua table, whether it was a map or a list.
const emptyTable = "[]"

// DiscoverActions runs discovery scripts and returns their actions, sorted by name. For a duplicate name, the earlier
// script takes precedence.
func (r Runtime) DiscoverActions(ctx context.Context, scripts []*Script, obj map[string]any) ([]Action, error) {
	byName := map[string]Action{}
	for _, script := range slices.Backward(scripts) {
		encoded, err := r.runToJSON(ctx, script, obj, nil)
		if err != nil {
			return nil, err
		}
		if string(encoded) == emptyTable {
			continue
		}
		var entries map[string]json.RawMessage
		if json.Unmarshal(encoded, &entries) != nil {
			return nil, errors.New("discovery must return a table keyed by action name, not a list")
		}
		for name, entry := range entries {
			action := Action{Name: name}
			if err := json.Unmarshal(entry, &action); err != nil && string(entry) != emptyTable {
				return nil, fmt.Errorf("action %q: %w", name, err)
			}
			byName[name] = action
		}
	}
	var actions []Action
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		actions = append(actions, byName[name])
	}
	return actions, nil
}

// An Operation is what Argo CD does with an object that an action returns.
type Operation string

const (
	// Patch merges the difference between the input and the object into the input.
	Patch Operation = "patch"
	// Create creates a new object.
	Create Operation = "create"
)

// A Change is one result of an action.
type Change struct {
	Operation Operation      `json:"operation"`
	Object    map[string]any `json:"resource"`
}

// RunAction runs an action and returns its changes, in order. It does not modify obj.
func (r Runtime) RunAction(ctx context.Context, script *Script, obj map[string]any, params map[string]string) ([]Change, error) {
	encoded, err := r.runToJSON(ctx, script, obj, params)
	if err != nil {
		return nil, err
	}
	changes, err := decodeChanges(encoded)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if change.Operation != Patch && change.Operation != Create {
			return nil, fmt.Errorf("unsupported operation: %s", change.Operation)
		}
		if GetKind(change.Object).Name == "" {
			return nil, errors.New("the action returned an object that has no kind")
		}
		if change.Operation == Patch {
			restoreEmptyMaps(change.Object, obj)
		}
	}
	return changes, nil
}

// decodeChanges decodes either form of result: the modified object, or a list of changes.
func decodeChanges(encoded []byte) ([]Change, error) {
	var changes []Change
	var err error
	switch {
	case string(encoded) == emptyTable:
		return nil, errors.New("the action returned an empty table")
	case encoded[0] == '[':
		err = json.Unmarshal(encoded, &changes)
	default:
		changes = []Change{{Operation: Patch}}
		err = json.Unmarshal(encoded, &changes[0].Object)
	}
	return changes, err
}
