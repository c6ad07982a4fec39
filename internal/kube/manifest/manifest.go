// Package manifest parses Kubernetes objects from YAML and JSON, and records the position of each. A file that is not a
// manifest is skipped and reported. A malformed manifest is an error and never a partial result, because a sync would
// prune the missing objects.
package manifest

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Limits on one call of Parse or Read.
const (
	MaxFileSize  = 64 << 20  // bytes in one file
	MaxTotalSize = 256 << 20 // bytes in all files
	MaxAliasSize = 32 << 20  // bytes that YAML aliases may add
	MaxDepth     = 100       // levels of nesting
)

// Object is a manifest and its start position. Its values have the same Go types as in an object from the API server.
type Object struct {
	*unstructured.Unstructured
	Position
	// Warnings describe syntax that the parser accepted, but that kubectl and Argo CD reject.
	Warnings []string
}

// Position is a file and a line. Line is 1-based, and 0 if unknown.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an *Error at this position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Cause: fmt.Sprintf(format, args...)}
}

// Error is an error in the input, with its position.
type Error struct {
	Position
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Position, e.Cause) }
