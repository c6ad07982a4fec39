package builtin

import "k8s.io/kubernetes/third_party/forked/golang/expansion"

// ExpandVariables replaces each $(NAME) in text as the kubelet does in a container's command, args and env.
// A reference to a name that is not in variables is left unchanged.
func ExpandVariables(text string, variables map[string]string) string {
	return expansion.Expand(text, expansion.MappingFuncFor(variables))
}
