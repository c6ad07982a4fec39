package template

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"
)

// The hooks that instrument adds. A template cannot call them by name.
const (
	hookStep     = "_step"
	hookEnter    = "_enter"
	hookLeave    = "_leave"
	hookMeasure  = "_measure"
	hookQuote    = "_quote"
	hookQuoteCEL = "_quoteCEL"
)

// builtins are the functions of text/template that allocate no value.
var builtins = []string{"and", "or", "not", "len", "index", "eq", "ne", "lt", "le", "gt", "ge"}

// instrument resolves the functions that the template calls, and adds hooks to its parse trees that charge every loop
// iteration, template call and printed value to the budget. text/template has no option for that.
func (t *Template) instrument() error {
	for _, name := range slices.Sorted(maps.Keys(t.trees)) {
		if err := t.instrumentTree(t.trees[name]); err != nil {
			return err
		}
	}
	return nil
}

func (t *Template) instrumentTree(tree *parse.Tree) error {
	// Collect the nodes first, so that the hooks are not visited.
	var nodes []parse.Node
	walkTree(tree, func(node parse.Node, _ bool) bool {
		nodes = append(nodes, node)
		return true
	})

	var printed []*parse.PipeNode
	for _, node := range nodes {
		switch n := node.(type) {
		case *parse.IdentifierNode:
			if err := t.resolveFunction(n.Ident); err != nil {
				location, _ := tree.ErrorContext(n) // root:line:column
				return fmt.Errorf("line %s: %w", strings.Split(location, ":")[1], err)
			}
		case *parse.PipeNode:
			instrumentPipeline(n)
		case *parse.RangeNode:
			n.List.Nodes = slices.Insert(n.List.Nodes, 0, newActionNode(hookStep, n))
		case *parse.ActionNode:
			if len(n.Pipe.Decl) == 0 {
				printed = append(printed, n.Pipe)
			}
		}
	}

	for _, pipe := range printed {
		quoteHook := t.selectQuoteHook(pipe)
		pipe.Cmds = append(pipe.Cmds, newCommandNode(hookMeasure, pipe))
		if quoteHook != "" {
			pipe.Cmds = append(pipe.Cmds, newCommandNode(quoteHook, pipe))
		}
	}

	body := tree.Root
	body.Nodes = slices.Insert(body.Nodes, 0, newActionNode(hookEnter, body))
	body.Nodes = append(body.Nodes, newActionNode(hookLeave, body))
	return nil
}

// instrumentPipeline measures the values that callFunction does not: the operands of eq and ne, whose errors print them, and
// the results of methods.
func instrumentPipeline(pipe *parse.PipeNode) {
	var cmds []*parse.CommandNode
	for i, cmd := range pipe.Cmds {
		name := getFunctionName(cmd)
		if name == "eq" || name == "ne" {
			if i > 0 {
				cmds = append(cmds, newCommandNode(hookMeasure, cmd))
			}
			for j, operand := range cmd.Args[1:] {
				cmd.Args[1+j] = newPipeNode(newCommandNode(hookMeasure, operand, operand))
			}
		}
		cmds = append(cmds, cmd)
		if name == "" && (i > 0 || len(cmd.Args) > 1) {
			cmds = append(cmds, newCommandNode(hookMeasure, cmd))
		}
	}
	pipe.Cmds = cmds
}

func (t *Template) resolveFunction(name string) error {
	if slices.Contains(builtins, name) {
		return nil
	}
	f, found := loadFunctions()[name]
	if body, isOverridden := t.overrides[name]; isOverridden {
		f.body = reflect.ValueOf(body)
		f.collectionKind = reflect.Invalid
		found = true
	}
	if !found {
		return fmt.Errorf("there is no function %q", name)
	}
	if f.impure && !t.options.Impure {
		return fmt.Errorf("function %q is not available here, because its result varies", name)
	}
	t.calls[name] = f
	return nil
}

// selectQuoteHook returns the hook that quotes the value that pipe prints. It returns "" if the value is already quoted,
// or is an expression that an administrator wrote.
func (t *Template) selectQuoteHook(pipe *parse.PipeNode) string {
	last := pipe.Cmds[len(pipe.Cmds)-1]
	name := getFunctionName(last)
	switch {
	case !t.inputs.readsNamespace || strings.HasPrefix(strings.TrimPrefix(last.String(), "$"), ".tenant.spec."):
		return ""
	case t.options.CEL:
		return hookQuoteCEL
	case t.options.Regex && name != "regexQuoteMeta" && name != "rawRegex":
		return hookQuote
	}
	return ""
}

// getFunctionName returns the name of the function that cmd calls, or "".
func getFunctionName(cmd *parse.CommandNode) string {
	if id, ok := cmd.Args[0].(*parse.IdentifierNode); ok {
		return id.Ident
	}
	return ""
}

func newCommandNode(hook string, origin parse.Node, args ...parse.Node) *parse.CommandNode {
	call := []parse.Node{parse.NewIdentifier(hook).SetPos(origin.Position())}
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: origin.Position(), Args: append(call, args...)}
}

func newPipeNode(cmd *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: cmd.Pos, Cmds: []*parse.CommandNode{cmd}}
}

func newActionNode(hook string, origin parse.Node) parse.Node {
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: origin.Position(), Pipe: newPipeNode(newCommandNode(hook, origin))}
}
