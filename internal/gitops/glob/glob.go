// Package glob matches the patterns of Argo CD's AppProjects and directory sources, with the library that Argo CD uses.
package glob

import (
	"errors"

	"github.com/gobwas/glob"
)

// Match reports whether value matches pattern, in which "*" matches any characters but separators. It returns an error if pattern
// is invalid.
func Match(pattern, value string, separators ...rune) (isMatch bool, err error) {
	// The library compiles patterns such as "a{" and "a{,}", and then panics on some values.
	defer func() {
		if recover() != nil {
			err = errors.New("look for braces that are empty or not closed")
		}
	}()
	compiled, err := glob.Compile(pattern, separators...)
	if err != nil {
		return false, err
	}
	return compiled.Match(value), nil
}
