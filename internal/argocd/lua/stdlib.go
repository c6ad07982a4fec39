package lua

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// maxStringSize limits the result of one library call. Such a call cannot be interrupted, and a failed allocation is
// fatal.
const maxStringSize = 64 << 20

// gopher-lua grows a table's array up to any index below MaxArrayIndex, so by default t[6e7] = 1 would allocate a
// gigabyte. A larger index is stored as a hash key.
func init() { lua.MaxArrayIndex = 1 << 21 }

// openLibraries opens the libraries that Argo CD opens, without the functions that access the host. Opening a library takes
// longer than running most scripts, so it omits those for which canAccess is false.
func (r Runtime) openLibraries(state *lua.LState, open bool, canAccess func(library string) bool) {
	pkg := openLibrary(state, lua.OpenPackage)
	pkg.RawGetString("loaders").(*lua.LTable).Remove(2) // the file loader

	base := openLibrary(state, lua.OpenBase)
	disableFunctions(state, base, "", "dofile", "loadfile", "_printregs")
	base.RawSetString("print", state.NewFunction(r.print))
	limitResultSize(openLibrary(state, lua.OpenTable), "concat", computeConcatSize)

	if !open {
		state.PreloadModule("os", func(state *lua.LState) int {
			state.Push(state.SetFuncs(state.CreateTable(0, 2), r.newTimeFunctions()))
			return 1
		})
		return
	}
	limitResultSize(openLibrary(state, lua.OpenString), "rep", computeRepSize)
	if canAccess(lua.OsLibName) {
		os := state.SetFuncs(openLibrary(state, lua.OpenOs), r.newTimeFunctions())
		disableFunctions(state, os, "os.", "execute", "exit", "getenv", "remove", "rename", "setenv", "tmpname")
	}
	if canAccess(lua.IoLibName) {
		io := state.RegisterModule(lua.IoLibName, nil).(*lua.LTable)
		disableFunctions(state, io, "io.", "close", "flush", "input", "lines", "open", "output", "popen", "read", "tmpfile", "write")
	}
	for name, library := range safeLibraries {
		if canAccess(name) {
			openLibrary(state, library)
		}
	}
}

var safeLibraries = map[string]lua.LGFunction{
	lua.MathLibName:      lua.OpenMath,
	lua.DebugLibName:     lua.OpenDebug,
	lua.ChannelLibName:   lua.OpenChannel,
	lua.CoroutineLibName: lua.OpenCoroutine,
}

// newAccessCheck returns a function that reports whether main can reference a library, by its name or through reflection.
func newAccessCheck(main *lua.FunctionProto) func(library string) bool {
	names := collectNames(main, map[string]bool{})
	reflectionGlobals := []string{"_G", "getfenv", "load", "loadstring", "module", "require", "package", "debug"}
	canAccessAll := slices.ContainsFunc(reflectionGlobals, func(name string) bool { return names[name] })
	return func(library string) bool { return canAccessAll || names[library] }
}

func openLibrary(state *lua.LState, open lua.LGFunction) *lua.LTable {
	state.Push(state.NewFunction(open))
	state.Call(0, 1)
	defer state.Pop(1)
	return state.CheckTable(-1)
}

func disableFunctions(state *lua.LState, library *lua.LTable, prefix string, names ...string) {
	for _, name := range names {
		library.RawSetString(name, state.NewFunction(func(state *lua.LState) int {
			state.RaiseError("%s%s is not available: a script may not use files, programs or the environment", prefix, name)
			return 0
		}))
	}
}

// limitResultSize makes the named function raise an error if its result would exceed maxStringSize.
func limitResultSize(library *lua.LTable, name string, size func(*lua.LState) float64) {
	function := library.RawGetString(name).(*lua.LFunction)
	build := function.GFunction
	function.GFunction = func(state *lua.LState) int {
		if size(state) > maxStringSize {
			state.RaiseError("%s would build a string of more than %d MiB", name, maxStringSize>>20)
		}
		return build(state)
	}
}

func computeRepSize(state *lua.LState) float64 {
	return float64(len(state.CheckString(1))) * float64(state.CheckNumber(2))
}

func computeConcatSize(state *lua.LState) float64 {
	list := state.CheckTable(1)
	separator := state.OptString(2, "")
	var size float64
	for i := range list.Len() {
		item, _ := list.RawGetInt(i + 1).(lua.LString)
		size += float64(len(item) + len(separator))
	}
	return size
}

func (r Runtime) print(state *lua.LState) int {
	if r.Output != nil {
		arguments := make([]string, state.GetTop())
		for i := range arguments {
			arguments[i] = state.ToStringMeta(state.Get(i + 1)).String()
		}
		fmt.Fprintln(r.Output, strings.Join(arguments, "\t"))
	}
	return 0
}

// getDefaultOSLibrary returns gopher-lua's os library, which behaves like Argo CD's in edge cases.
var getDefaultOSLibrary = sync.OnceValue(func() *lua.LTable {
	return openLibrary(lua.NewState(lua.Options{SkipOpenLibs: true}), lua.OpenOs)
})

func callDefaultOS(state *lua.LState, name string) int {
	return getDefaultOSLibrary().RawGetString(name).(*lua.LFunction).GFunction(state)
}

// newTimeFunctions returns os.time and os.date on r.Now and in UTC, the time zone of Argo CD's image.
func (r Runtime) newTimeFunctions() map[string]lua.LGFunction {
	now := r.Now
	if now == nil {
		now = time.Now
	}
	return map[string]lua.LGFunction{
		"time": func(state *lua.LState) int {
			if state.Get(1) == lua.LNil {
				state.Push(lua.LNumber(now().Unix()))
				return 1
			}
			callDefaultOS(state, "time")
			local := time.Unix(state.CheckInt64(-1), 0)
			_, offset := local.Zone()
			state.Push(lua.LNumber(local.Unix() + int64(offset)))
			return 1
		},
		"date": func(state *lua.LState) int {
			format := state.OptString(1, "%c")
			timestamp := state.OptInt64(2, now().Unix())
			state.SetTop(0)
			state.Push(lua.LString("!" + format))
			state.Push(lua.LNumber(timestamp))
			return callDefaultOS(state, "date")
		},
	}
}
