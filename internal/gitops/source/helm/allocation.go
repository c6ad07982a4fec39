package helm

import (
	"fmt"
	"reflect"
	"strings"
	"text/template"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// addSizeLimits wraps the functions that allocate their result at once, in a size that is the product of their arguments.
// The Go runtime crashes on an allocation that the system denies, before a limit on the heap can be enforced.
func addSizeLimits(functions template.FuncMap) {
	countLines := func(text string) int { return strings.Count(text, "\n") + 1 }
	functions["repeat"] = func(count int, text string) string {
		checkResultSize(count, len(text))
		return strings.Repeat(text, count)
	}
	functions["replace"] = func(old, replacement, text string) string {
		checkResultSize(strings.Count(text, old), len(replacement))
		return strings.ReplaceAll(text, old, replacement)
	}
	toStrings := getSprigFunctions()["toStrings"].(func(any) []string)
	functions["join"] = func(separator string, list any) string {
		elements := toStrings(list)
		size := 0
		for _, element := range elements {
			size += len(element) + len(separator) // The elements may all be one string in memory.
		}
		checkResultSize(size, 1)
		return strings.Join(elements, separator)
	}
	for _, name := range []string{"indent", "nindent"} {
		indent := getSprigFunctions()[name].(func(int, string) string)
		functions[name] = func(count int, text string) string {
			checkResultSize(count, countLines(text))
			return indent(count, text)
		}
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randBytes", "randNumeric"} {
		function := reflect.ValueOf(functions[name])
		functions[name] = reflect.MakeFunc(function.Type(), func(arguments []reflect.Value) []reflect.Value {
			checkResultSize(int(arguments[0].Int()), 1)
			return function.Call(arguments)
		}).Interface()
	}
}

// checkResultSize panics if count times unitSize exceeds the size of a file. text/template returns the panic as an error.
func checkResultSize(count, unitSize int) {
	if count > manifest.MaxFileSize/max(unitSize, 1) {
		panic(fmt.Errorf("the result is larger than the limit of %d MiB", manifest.MaxFileSize>>20))
	}
}
