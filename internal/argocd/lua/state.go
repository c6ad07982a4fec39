package lua

import (
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"
)

func newState() *lua.LState {
	// The registry starts small, which suffices for most scripts, and can grow to Argo CD's size.
	return lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 128, RegistryGrowStep: 512, RegistryMaxSize: lua.RegistrySize})
}

// sharedStates pools the states of isolated scripts, because creating a state takes longer than running most scripts.
var sharedStates = sync.Pool{New: func() any {
	state := newState()
	Runtime{}.openLibraries(state, true, func(string) bool { return true })
	return state
}}

// isolatedGlobals are the globals through which a script cannot modify a shared state.
var isolatedGlobals = []string{
	"assert", "error", "ipairs", "next", "pairs", "pcall", "rawequal", "rawget", "rawset", "select", "tonumber", "tostring", "type", "unpack",
	lua.MathLibName, lua.StringLibName, lua.TabLibName,
}

// listGlobals returns the globals of a shared state that function references, and whether all are in isolatedGlobals. If
// so, function cannot access any other global.
func listGlobals(function *lua.FunctionProto) (names []string, isolated bool) {
	state := sharedStates.Get().(*lua.LState)
	defer sharedStates.Put(state)
	for name := range collectNames(function, map[string]bool{}) {
		if state.G.Global.RawGetString(name) != lua.LNil {
			names = append(names, name)
		}
	}
	return names, !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(isolatedGlobals, name) })
}

// collectNames adds each global, field and string in function to names, and returns names.
func collectNames(function *lua.FunctionProto, names map[string]bool) map[string]bool {
	for _, constant := range function.Constants {
		if text, isString := constant.(lua.LString); isString {
			names[string(text)] = true
		}
	}
	for _, inner := range function.FunctionPrototypes {
		collectNames(inner, names)
	}
	return names
}

// acquireState returns a shared state, and a copy of the named globals that one run may modify.
func acquireState(names []string, openLibs bool) (*lua.LState, *lua.LTable) {
	state := sharedStates.Get().(*lua.LState)
	globals := state.CreateTable(0, len(names)+4)
	for _, name := range names {
		if name != lua.StringLibName && (openLibs || name != lua.MathLibName) {
			globals.RawSetString(name, copyGlobal(state, name))
		}
	}

	// Every script can reach the string library, which is the metatable of strings and its own __index.
	stringLibrary := lua.LNil
	if openLibs {
		stringLibrary = copyGlobal(state, lua.StringLibName)
		state.SetField(stringLibrary, "__index", stringLibrary)
		globals.RawSetString(lua.StringLibName, stringLibrary)
	}
	state.SetMetatable(lua.LString(""), stringLibrary)
	return state, globals
}

// copyGlobal returns the value of a global, or a shallow copy if it is a library.
func copyGlobal(state *lua.LState, name string) lua.LValue {
	value := state.G.Global.RawGetString(name)
	library, isLibrary := value.(*lua.LTable)
	if !isLibrary {
		return value
	}
	functionCount := 0
	library.ForEach(func(_, _ lua.LValue) { functionCount++ })
	libraryCopy := state.CreateTable(0, functionCount)
	library.ForEach(libraryCopy.RawSet)
	return libraryCopy
}

// releaseState returns a state to the pool. Its script must have finished without an error.
func releaseState(state *lua.LState) {
	state.RemoveContext()
	state.SetTop(0)
	sharedStates.Put(state)
}
