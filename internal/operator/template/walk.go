package template

import "text/template/parse"

// A visitFunc is called for a node of a parse tree, and returns whether to visit the node's children. isTopLevel is false
// in the body of a range or with action, which rebinds dot.
type visitFunc func(node parse.Node, isTopLevel bool) bool

// walkTree calls visit for the nodes of tree, in source order.
func walkTree(tree *parse.Tree, visit visitFunc) {
	walkNode(tree.Root, true, visit)
}

func walkNode(node parse.Node, isTopLevel bool, visit visitFunc) {
	if !visit(node, isTopLevel) {
		return
	}
	switch n := node.(type) {
	case *parse.ListNode:
		walkNodes(n.Nodes, isTopLevel, visit)
	case *parse.PipeNode:
		walkNodes(n.Cmds, isTopLevel, visit)
	case *parse.CommandNode:
		walkNodes(n.Args, isTopLevel, visit)
	case *parse.ActionNode:
		walkNode(n.Pipe, isTopLevel, visit)
	case *parse.ChainNode:
		walkNode(n.Node, isTopLevel, visit)
	case *parse.TemplateNode:
		if n.Pipe != nil {
			walkNode(n.Pipe, isTopLevel, visit)
		}
	case *parse.IfNode:
		walkBranch(&n.BranchNode, isTopLevel, visit)
	case *parse.WithNode:
		walkBranch(&n.BranchNode, isTopLevel, visit)
	case *parse.RangeNode:
		walkBranch(&n.BranchNode, isTopLevel, visit)
	}
}

func walkNodes[N parse.Node](nodes []N, isTopLevel bool, visit visitFunc) {
	for _, node := range nodes {
		walkNode(node, isTopLevel, visit)
	}
}

func walkBranch(branch *parse.BranchNode, isTopLevel bool, visit visitFunc) {
	walkNode(branch.Pipe, isTopLevel, visit)
	walkNode(branch.List, isTopLevel && branch.NodeType == parse.NodeIf, visit)
	if branch.ElseList != nil {
		walkNode(branch.ElseList, isTopLevel, visit)
	}
}
