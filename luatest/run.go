package luatest

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// A check is the part of a case that is specific to health, discovery or actions.
type check interface {
	// getLabel returns the check's part of a case's name.
	getLabel() string
	// getScriptFile returns the script's path under the directory of its kind.
	getScriptFile() string
	findScripts(*lua.Library, lua.Kind) []*lua.Script
	run(context.Context, invocation) (any, error)
	// compare returns the differences between actual and the expected result. An error is a failure that Options.Update must
	// not record as expected.
	compare(input map[string]any, actual scriptResult) (differences []string, err error)
	// updateExpectation records a result as the expected one.
	updateExpectation(*editor, scriptResult) error
}

// An invocation is the input of one run of a check.
type invocation struct {
	lua.Runtime
	scripts    []*lua.Script
	input      map[string]any
	controller bool
}

// A scriptResult is the return value, the error and the printed output of a script.
type scriptResult struct {
	value  any
	err    error
	output string
}

// runCase sets c.result. It returns false if supervise abandoned the run.
func (r *runner) runCase(ctx context.Context, c *testCase, supervise supervisor) (finished bool) {
	started := time.Now()
	c.result = Result{Name: c.name(), File: c.suite.file, Line: c.node.Line}
	defer func() { c.result.Duration = time.Since(started) }()

	call, err := r.prepareInvocation(c)
	if err != nil {
		c.result.Failure = err.Error()
		return true
	}
	actual, finished := supervise(ctx, func(ctx context.Context) scriptResult { return r.runScript(ctx, c.check, call) })
	if !finished {
		return false
	}
	differences, err := c.check.compare(call.input, actual)
	switch {
	case err != nil:
		c.result.Failure = formatScriptError(err, call.scripts[0])
	case len(differences) > 0:
		c.mismatch = &actual
		location := formatLocation(call.scripts[0].File, call.scripts[0].Offset)
		c.result.Failure = fmt.Sprintf("%s (- expected, + got):\n%s", location, strings.Join(differences, "\n"))
	}
	c.result.Printed = actual.output
	c.result.Warnings = findWarnings(call.input, actual)
	return true
}

func (r *runner) prepareInvocation(c *testCase) (invocation, error) {
	var call invocation
	if c.input == "" {
		return call, errors.New("inputPath is missing")
	}
	fixture, err := readFixture(c.suite.resolvePath(c.input), r.ArgoCD)
	if err != nil {
		return call, err
	}
	call.input, _ = fixture.(map[string]any)
	kind := lua.GetKind(call.input)
	if kind.Name == "" {
		return call, fmt.Errorf("%s is not a Kubernetes object: it has no kind", c.suite.resolvePath(c.input))
	}
	c.scripts, err = r.scripts.findCaseScripts(c, kind)
	if err != nil {
		return call, err
	}

	_, isAction := c.check.(*actionCheck)
	now := r.started
	if c.now != nil {
		now = *c.now
	} else if isAction {
		now = time.Time{} // the time in the expected files of Argo CD's repository
	}
	call.Runtime = lua.Runtime{
		// A configuration sets useOpenLibs for each of its scripts.
		OpenLibs: r.scripts.config == nil && (c.suite.openLibs || r.ArgoCD && !isAction),
		Now:      func() time.Time { return now },
		KeyOrder: lua.Ascending,
		Coverage: r.coverage,
	}
	call.scripts = c.scripts
	call.controller = r.Controller
	return call, nil
}

// runScript runs the script. In strict mode it runs it again with the object's
// keys in reverse order, because Argo CD's key order is random.
func (r *runner) runScript(ctx context.Context, c check, call invocation) scriptResult {
	var actual scriptResult
	printed := &cappedBuffer{}
	call.Output = printed
	actual.value, actual.err = c.run(ctx, call)
	actual.output = printed.String()
	if r.ArgoCD || actual.err != nil {
		return actual
	}

	call.Output = nil
	call.KeyOrder = lua.Descending
	if reversed, err := c.run(ctx, call); err != nil {
		actual.err = fmt.Errorf("on a second run, with the object's keys in reverse order: %w", err)
	} else if !reflect.DeepEqual(actual.value, reversed) {
		actual.err = fmt.Errorf("the result changes with the order in which pairs yields keys, which is random in Argo CD; sort them first:\n%s",
			strings.Join(exactComparison.diff("", toGenericJSON(actual.value), toGenericJSON(reversed)), "\n"))
	}
	return actual
}

var openLibsPattern = regexp.MustCompile(`\b(string|math|os)\.\w|[\w)]:\w+\(`)

// formatScriptError prefixes err with its location in the script, and appends hints for common causes.
func formatScriptError(err error, script *lua.Script) string {
	scriptErr, isScriptError := errors.AsType[*lua.Error](err)
	if !isScriptError {
		return formatLocation(script.File, script.Offset) + ": " + err.Error()
	}
	text := formatLocation(scriptErr.File, scriptErr.Line) + ": " + strings.TrimSpace(err.Error())
	if strings.Contains(text, "attempt to index a non-table object") && !script.OpenLibs && openLibsPattern.MatchString(script.Source) {
		text += "\nhint: the script seems to use string, math or os, which Argo CD provides only to a health check with useOpenLibs"
	}
	if strings.HasPrefix(script.Source, "\ufeff") {
		text += "\nhint: the script starts with a byte order mark, which Argo CD cannot read either; remove it"
	}
	return text
}

// cappedBuffer keeps the first 8 KiB that are written to it.
type cappedBuffer struct{ strings.Builder }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	const limit = 8 << 10
	b.Builder.Write(p[:min(len(p), limit-b.Len())])
	return len(p), nil
}
