package lua

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
	luajson "layeh.com/gopher-json"
)

// KeyOrder is the order in which an object's keys are inserted into Lua tables, and so the iteration order of pairs.
type KeyOrder int

const (
	// AnyOrder changes from run to run, as it does in Argo CD.
	AnyOrder KeyOrder = iota
	// Ascending and Descending are deterministic. A script whose result differs between them depends on an order that Argo CD
	// does not guarantee.
	Ascending
	Descending
)

// A converter converts decoded JSON. As in Argo CD, a null is omitted from a map or a list.
type converter struct {
	state *lua.LState
	order KeyOrder
	// deferMap, if set, is called instead of fillTable.
	deferMap func(*lua.LTable, map[string]any)
}

func (c *converter) toLua(value any) lua.LValue {
	switch v := value.(type) {
	case bool:
		return lua.LBool(v)
	case string:
		return lua.LString(v)
	case json.Number:
		return lua.LString(v)
	case float64:
		return lua.LNumber(v)
	case int:
		return lua.LNumber(v)
	case int32:
		return lua.LNumber(v)
	case int64:
		return lua.LNumber(v)
	case []any:
		list := c.state.CreateTable(len(v), 0)
		for _, item := range v {
			list.Append(c.toLua(item))
		}
		return list
	case map[string]any:
		table := c.state.CreateTable(0, len(v))
		if c.deferMap != nil {
			c.deferMap(table, v)
		} else {
			c.fillTable(table, v)
		}
		return table
	}
	return lua.LNil
}

func (c *converter) fillTable(table *lua.LTable, object map[string]any) {
	for _, key := range c.order.listKeys(object) {
		table.RawSetString(key, c.toLua(object[key]))
	}
}

func (o KeyOrder) listKeys(object map[string]any) []string {
	keys := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	if o != AnyOrder {
		slices.Sort(keys)
	}
	if o == Descending {
		slices.Reverse(keys)
	}
	return keys
}

// maxDepth prevents the recursive encoder from overflowing the Go stack, which is fatal.
const maxDepth = 1000

func toJSON(table *lua.LTable) ([]byte, error) {
	if exceedsDepth(maxDepth, table, map[*lua.LTable]bool{}) {
		return nil, fmt.Errorf("the result nests more than %d tables", maxDepth)
	}
	return luajson.Encode(table)
}

func exceedsDepth(depth int, table *lua.LTable, seen map[*lua.LTable]bool) bool {
	seen[table] = true
	exceeded := depth == 0
	table.ForEach(func(_, value lua.LValue) {
		if child, ok := value.(*lua.LTable); ok && !exceeded && !seen[child] {
			exceeded = exceedsDepth(depth-1, child, seen)
		}
	})
	return exceeded
}

// restoreEmptyMaps replaces an empty list in result with an empty map where input has a map, because Lua has one empty
// table for both. Like Argo CD, it does not restore an empty map that is a list element.
func restoreEmptyMaps(result, input any) {
	switch result := result.(type) {
	case map[string]any:
		input, _ := input.(map[string]any)
		for key, value := range result {
			_, wasMap := input[key].(map[string]any)
			if list, ok := value.([]any); ok && len(list) == 0 && wasMap {
				result[key] = map[string]any{}
			}
			restoreEmptyMaps(value, input[key])
		}
	case []any:
		input, _ := input.([]any)
		for i := range min(len(result), len(input)) {
			restoreEmptyMaps(result[i], input[i])
		}
	}
}
