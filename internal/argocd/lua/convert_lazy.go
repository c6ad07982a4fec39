package lua

import lua "github.com/yuin/gopher-lua"

// rawAccessors are the isolatedGlobals that read or write a table's keys without consulting its metatable.
var rawAccessors = []string{"next", "pairs", "rawget", "rawset"}

// A lazyConverter converts each map of an object when a script first uses it, because a health check reads few of them. Until then
// the map is an empty table with a metatable. Only an isolated script cannot observe that.
type lazyConverter struct {
	*converter
	metatable *lua.LTable
	pending   map[*lua.LTable]map[string]any
}

// makeLazy modifies base, and replaces the functions in globals that bypass metatables.
func makeLazy(base *converter, globals *lua.LTable) *lazyConverter {
	state := base.state
	c := &lazyConverter{converter: base, metatable: state.CreateTable(0, 2), pending: map[*lua.LTable]map[string]any{}}
	base.deferMap = func(table *lua.LTable, object map[string]any) {
		table.Metatable = c.metatable
		c.pending[table] = object
	}
	c.metatable.RawSetString("__index", c.wrapFunction(state.NewFunction(func(state *lua.LState) int {
		state.Push(state.CheckTable(1).RawGet(state.Get(2)))
		return 1
	})))
	c.metatable.RawSetString("__newindex", c.wrapFunction(state.NewFunction(func(state *lua.LState) int {
		state.RawSet(state.CheckTable(1), state.Get(2), state.Get(3))
		return 0
	})))
	for _, name := range rawAccessors {
		if function, isReferenced := globals.RawGetString(name).(*lua.LFunction); isReferenced {
			globals.RawSetString(name, c.wrapFunction(function))
		}
	}
	if library, isReferenced := globals.RawGetString(lua.TabLibName).(*lua.LTable); isReferenced {
		library.RawSetString("insert", c.wrapFunction(library.RawGetString("insert").(*lua.LFunction)))
	}
	return c
}

// wrapFunction returns a Go function that first converts its first argument. So does its upvalue, which is the iterator of pairs.
func (c *lazyConverter) wrapFunction(function *lua.LFunction) *lua.LFunction {
	var upvalues []lua.LValue
	for _, upvalue := range function.Upvalues {
		upvalues = append(upvalues, c.wrapFunction(upvalue.Value().(*lua.LFunction)))
	}
	return c.state.NewClosure(func(state *lua.LState) int {
		c.fillIfPending(state.Get(1))
		return function.GFunction(state)
	}, upvalues...)
}

func (c *lazyConverter) fillIfPending(value lua.LValue) {
	table, isTable := value.(*lua.LTable)
	if !isTable || table.Metatable != c.metatable {
		return
	}
	table.Metatable = lua.LNil
	c.fillTable(table, c.pending[table])
	delete(c.pending, table)
}

// fillResult converts every map that result can contain.
func (c *lazyConverter) fillResult(result lua.LValue) {
	c.fillIfPending(result)
	hasNestedTable := false
	if table, isTable := result.(*lua.LTable); isTable {
		table.ForEach(func(_, value lua.LValue) { hasNestedTable = hasNestedTable || value.Type() == lua.LTTable })
	}
	for hasNestedTable && len(c.pending) > 0 {
		for table := range c.pending {
			c.fillIfPending(table)
		}
	}
}
