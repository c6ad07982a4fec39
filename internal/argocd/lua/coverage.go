package lua

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// probeName is the global that instrumented scripts call. It is not a valid identifier, so no script can collide with it.
const probeName = "(coverage)"

// Coverage records which statements have run. The zero value is ready to use, and safe for concurrent use.
type Coverage struct {
	scripts sync.Map // *Script to func() (*instrumentedScript, error)
}

// instrumentedScript is a script with a call to the probe before each statement.
type instrumentedScript struct {
	proto    *lua.FunctionProto
	lines    []int // of each statement
	executed []atomic.Bool
}

// GetLineCoverage returns the number of lines on which a statement starts, and the line numbers, in the script's file, of
// the statements that have not run.
func (c *Coverage) GetLineCoverage(script *Script) (total int, missed []int, err error) {
	code, err := c.getInstrumented(script)
	if err != nil {
		return 0, nil, script.wrapError(err)
	}
	incomplete := map[int]bool{}
	for i, line := range code.lines {
		incomplete[line] = incomplete[line] || !code.executed[i].Load()
	}
	for _, line := range slices.Sorted(maps.Keys(incomplete)) {
		if incomplete[line] {
			missed = append(missed, script.Offset+line)
		}
	}
	return len(incomplete), missed, nil
}

func (c *Coverage) load(state *lua.LState, script *Script) (*lua.LFunction, error) {
	code, err := c.getInstrumented(script)
	if err != nil {
		return nil, err
	}
	state.SetGlobal(probeName, state.NewFunction(func(state *lua.LState) int {
		code.executed[state.CheckInt(1)].Store(true)
		return 0
	}))
	return state.NewFunctionFromProto(code.proto), nil
}

func (c *Coverage) getInstrumented(script *Script) (*instrumentedScript, error) {
	build, _ := c.scripts.LoadOrStore(script, sync.OnceValues(func() (*instrumentedScript, error) {
		chunk, err := script.parse()
		if err != nil {
			return nil, err
		}
		code := &instrumentedScript{}
		code.proto, err = lua.Compile(code.instrumentBlock(chunk), chunkName)
		code.executed = make([]atomic.Bool, len(code.lines))
		return code, err
	}))
	return build.(func() (*instrumentedScript, error))()
}

func (code *instrumentedScript) instrumentBlock(statements []ast.Stmt) []ast.Stmt {
	var probed []ast.Stmt
	for _, statement := range statements {
		code.instrumentNode(reflect.ValueOf(statement))
		if _, isLabel := statement.(*ast.LabelStmt); !isLabel {
			probed = append(probed, &ast.FuncCallStmt{Expr: &ast.FuncCallExpr{
				Func: &ast.IdentExpr{Value: probeName},
				Args: []ast.Expr{&ast.NumberExpr{Value: strconv.Itoa(len(code.lines))}},
			}})
			code.lines = append(code.lines, statement.Line())
		}
		probed = append(probed, statement)
	}
	return probed
}

// instrumentNode instruments every block under node. It uses reflection because package ast has no visitor.
func (code *instrumentedScript) instrumentNode(node reflect.Value) {
	switch node.Kind() {
	case reflect.Pointer, reflect.Interface:
		code.instrumentNode(node.Elem())
	case reflect.Struct:
		for _, field := range node.Fields() {
			code.instrumentNode(field)
		}
	case reflect.Slice:
		if statements, ok := node.Interface().([]ast.Stmt); ok {
			node.Set(reflect.ValueOf(code.instrumentBlock(statements)))
			return
		}
		for i := range node.Len() {
			code.instrumentNode(node.Index(i))
		}
	}
}
