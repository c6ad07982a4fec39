package lua

import (
	"context"
	"fmt"
	"io"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// Timeout is Argo CD's limit on the run time of a script.
const Timeout = time.Second

// A Runtime runs scripts, each time as if in a new Lua state. The zero value
// behaves as Argo CD does in production; the fields are for testing scripts.
type Runtime struct {
	// OpenLibs enables Script.OpenLibs for every script.
	OpenLibs bool
	// Now is the clock of os.time and os.date. Nil means time.Now.
	Now func() time.Time
	// KeyOrder is the order in which pairs yields the keys of the object.
	KeyOrder KeyOrder
	// Output receives what scripts print. Nil discards it.
	Output io.Writer
	// Coverage, if set, records the statements that run.
	Coverage *Coverage

	// prefersLazy is set for a script that is unlikely to return its object.
	prefersLazy bool
}

// run returns the last value that the script returns.
func (r Runtime) run(ctx context.Context, script *Script, obj map[string]any, params map[string]string) (lua.LValue, error) {
	state, main, err := r.load(script)
	if err != nil {
		return nil, script.wrapError(err)
	}
	isIsolated := main.Env != state.G.Global
	input := &converter{state: state, order: r.KeyOrder}
	var lazy *lazyConverter
	if isIsolated && r.prefersLazy {
		lazy = makeLazy(input, main.Env)
	}
	main.Env.RawSetString("obj", input.toLua(obj))
	actionParams := state.CreateTable(0, len(params))
	for name, value := range params {
		actionParams.RawSetString(name, lua.LString(value))
	}
	main.Env.RawSetString("actionParams", actionParams)

	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	state.SetContext(ctx)
	state.Push(main)
	if err := state.PCall(0, lua.MultRet, nil); err != nil {
		return nil, script.wrapError(err)
	}
	result := state.Get(-1)
	if lazy != nil {
		lazy.fillResult(result)
	}
	if isIsolated {
		releaseState(state)
	}
	return result, nil
}

// load returns a state with the libraries of script, and script as a function in that state.
func (r Runtime) load(script *Script) (*lua.LState, *lua.LFunction, error) {
	openLibs := r.OpenLibs || script.OpenLibs
	if r.Coverage != nil {
		state := newState()
		main, err := r.Coverage.load(state, script)
		if err != nil {
			return nil, nil, err
		}
		r.openLibraries(state, openLibs, newAccessCheck(main.Proto))
		return state, main, nil
	}

	proto, err := script.compile()
	if err != nil {
		return nil, nil, err
	}
	if script.isolated {
		state, globals := acquireState(script.globals, openLibs)
		main := state.NewFunctionFromProto(proto)
		main.Env = globals
		return state, main, nil
	}
	state := newState()
	r.openLibraries(state, openLibs, newAccessCheck(proto))
	return state, state.NewFunctionFromProto(proto), nil
}

// runToJSON runs a script that must return a table.
func (r Runtime) runToJSON(ctx context.Context, script *Script, obj map[string]any, params map[string]string) ([]byte, error) {
	result, err := r.run(ctx, script, obj, params)
	if err != nil {
		return nil, err
	}
	return tableToJSON(result)
}

func tableToJSON(result lua.LValue) ([]byte, error) {
	table, ok := result.(*lua.LTable)
	if !ok {
		return nil, fmt.Errorf("expect table output from Lua script, not %s", result.Type())
	}
	return toJSON(table)
}
