package luatest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

type actionCheck struct {
	suite         *suite
	action        string
	params        map[string]string
	outputPath    string
	expectedError string
}

func readActionCheck(s *suite) (check, fields) {
	c := &actionCheck{suite: s}
	return c, fields{
		"action": &c.action, "parameters": &c.params, "expectedOutputPath": &c.outputPath, "expectedErrorMessage": &c.expectedError,
		"input": new(any), // Argo CD accepts it and does not use it.
	}
}

func (c *actionCheck) getLabel() string      { return c.action }
func (c *actionCheck) getScriptFile() string { return lua.GetActionPath(c.action) }

func (c *actionCheck) findScripts(library *lua.Library, kind lua.Kind) []*lua.Script {
	return []*lua.Script{library.FindAction(kind, c.action)}
}

func (c *actionCheck) run(ctx context.Context, call invocation) (any, error) {
	return call.RunAction(ctx, call.scripts[0], call.input, c.params)
}

func (c *actionCheck) compare(input map[string]any, actual scriptResult) ([]string, error) {
	switch {
	case c.expectedError != "" && c.outputPath != "" && !c.suite.lenient:
		return nil, errors.New("the case has expectedErrorMessage, so its expectedOutputPath would not be checked: remove one")
	case c.expectedError != "" && actual.err != nil:
		return exactComparison.diff("error", c.expectedError, actual.err.Error()), nil //nolint:nilerr // The error is the result under test.
	case c.expectedError != "":
		return nil, fmt.Errorf("the action succeeded, but should have failed with %q", c.expectedError)
	case actual.err != nil:
		return nil, actual.err
	case c.outputPath == "":
		return nil, errors.New("the case needs expectedOutputPath or expectedErrorMessage")
	}
	changes := actual.value.([]lua.Change)
	for _, change := range changes {
		if change.Operation == lua.Patch && getObjectID(change.Object) != getObjectID(input) {
			return nil, fmt.Errorf("a patch must target the input %s, but targets %s", getObjectID(input), getObjectID(change.Object))
		}
	}
	expected, err := c.readExpected()
	if errors.Is(err, fs.ErrNotExist) {
		return []string{c.suite.resolvePath(c.outputPath) + " does not exist; --update writes it"}, nil
	} else if err != nil {
		return nil, err
	}
	return c.compareChanges(expected, changes, getObjectID(input)), nil
}

// compareChanges pairs each actual change with the expected change to the same object, and returns the differences.
func (c *actionCheck) compareChanges(unpaired, actual []lua.Change, input objectID) []string {
	var differences []string
	lenient := c.suite.lenient
	for _, change := range actual {
		id := getObjectID(change.Object)
		i := slices.IndexFunc(unpaired, func(expected lua.Change) bool {
			expectedID := getObjectID(expected.Object)
			// The name of a created object is often the input's name followed by a timestamp.
			haveInputPrefix := strings.HasPrefix(expectedID.name, input.name) && strings.HasPrefix(id.name, input.name)
			if lenient && change.Operation == lua.Create && haveInputPrefix {
				expectedID.name = id.name
			}
			return expectedID == id
		})
		if i < 0 {
			differences = append(differences, fmt.Sprintf("+ %s %s", change.Operation, id))
			continue
		}
		changeDifferences := compareChange(unpaired[i], change, lenient)
		if len(changeDifferences) > 0 && len(actual) > 1 {
			differences = append(differences, "in "+id.String())
		}
		differences = append(differences, changeDifferences...)
		if !lenient {
			unpaired = slices.Delete(unpaired, i, i+1)
		}
	}
	if !lenient { // Argo CD ignores an expected object that the action does not return.
		for _, expected := range unpaired {
			differences = append(differences, "- "+getObjectID(expected.Object).String())
		}
	}
	return differences
}

func compareChange(expected, actual lua.Change, lenient bool) []string {
	if lenient {
		return newArgoCDComparison(lua.GetKind(actual.Object)).diff("", expected.Object, actual.Object)
	}
	differences := exactComparison.diff("", expected.Object, actual.Object)
	if expected.Operation != "" {
		differences = append(differences, exactComparison.diff("k8sOperation", string(expected.Operation), string(actual.Operation))...)
	}
	return differences
}

// readExpected reads one object, or a list of them with their operations.
func (c *actionCheck) readExpected() ([]lua.Change, error) {
	content, err := readFixture(c.suite.resolvePath(c.outputPath), c.suite.lenient)
	entries, isList := content.([]any)
	if !isList {
		return []lua.Change{{Object: getField[map[string]any](content)}}, err
	}
	var expected []lua.Change
	for _, entry := range entries {
		expected = append(expected, lua.Change{
			Operation: lua.Operation(getField[string](entry, "k8sOperation")),
			Object:    getField[map[string]any](entry, "unstructuredObj"),
		})
	}
	return expected, nil
}

func (c *actionCheck) updateExpectation(e *editor, actual scriptResult) error {
	if actual.err != nil {
		if scriptErr, ok := errors.AsType[*lua.Error](actual.err); !ok || scriptErr.Line != 0 {
			return errors.New("this may be a crash; only an error raised with error(text, 0) is recorded as expected")
		}
		return e.setField("expectedErrorMessage", actual.err.Error())
	}
	changes := actual.value.([]lua.Change)
	if len(changes) == 1 && changes[0].Operation == lua.Patch {
		return e.writeExpectedOutput(c.outputPath, changes[0].Object)
	}
	var entries []map[string]any
	for _, change := range changes {
		entries = append(entries, map[string]any{"k8sOperation": change.Operation, "unstructuredObj": change.Object})
	}
	return e.writeExpectedOutput(c.outputPath, entries)
}

// findWarnings returns nil unless actual is the result of an action.
func findWarnings(input map[string]any, actual scriptResult) []string {
	changes, _ := actual.value.([]lua.Change)
	var warnings []string
	for _, change := range changes {
		var original map[string]any
		if change.Operation == lua.Patch {
			original = input
		}
		for _, warning := range lua.FindEmptyListWarnings(change.Object, original) {
			warnings = append(warnings, getObjectID(change.Object).String()+": "+warning)
		}
	}
	return warnings
}

type objectID struct{ apiVersion, kind, namespace, name string }

func getObjectID(obj map[string]any) objectID {
	return objectID{
		getField[string](obj, "apiVersion"), getField[string](obj, "kind"),
		getField[string](obj, "metadata", "namespace"), getField[string](obj, "metadata", "name"),
	}
}

func (id objectID) String() string {
	return id.apiVersion + " " + id.kind + " " + strings.TrimPrefix(id.namespace+"/"+id.name, "/")
}
