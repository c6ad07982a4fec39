// Package desired composes packages tenant, policy and quota into the desired state of a namespace, the status of each object,
// and the objects that a change affects. The controllers write the results to the API server and the simulator writes them to
// memory, so that plan predicts what the operator does. It performs no I/O and does not modify its arguments, unless a function
// says so.
package desired

import "github.com/capstan-gitops/capstan/internal/operator/view"

// readyMessage is the message of a Ready condition that is True.
const readyMessage = "reconciled"

func listNames[P view.Object](objects []P) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = obj.GetName()
	}
	return names
}
