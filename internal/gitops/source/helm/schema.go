package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

const schemaURL = "file:///values.schema.json"

// schemaCache compiles the values schema of each chart once. Helm would compile it for each release.
// The key is the chart's first file, which copies of the chart share.
type schemaCache map[*common.File]func() (*jsonschema.Schema, error)

func (s schemaCache) add(parsed *chart.Chart) {
	if parsed.Schema != nil {
		s[parsed.Raw[0]] = sync.OnceValues(func() (*jsonschema.Schema, error) { return compileSchema(parsed.Schema) })
	}
}

func compileSchema(data []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(referenceLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// referenceLoader resolves a $ref outside the schema as Helm does: a URN allows any value, and a URL is an error.
type referenceLoader struct{}

func (referenceLoader) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil
	}
	return nil, errors.New("a $ref to a file or a URL is not followed")
}

// validate returns the first violation of a schema of parsed or its subcharts.
func (s schemaCache) validate(parsed *chart.Chart, values map[string]any) error {
	if getSchema := s[parsed.Raw[0]]; getSchema != nil {
		schema, err := getSchema()
		if err != nil {
			return fmt.Errorf("the values.schema.json of chart %s is invalid: %w", parsed.Name(), err)
		}
		if err := schema.Validate(values); err != nil {
			if violation, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
				redactViolation(violation)
			}
			// The first line has only schemaURL.
			_, details, _ := strings.Cut(err.Error(), "\n")
			return fmt.Errorf("the values violate the schema of chart %s: %s", parsed.Name(), joinLines(details))
		}
	}
	for _, subchart := range parsed.Dependencies() {
		subchartValues, _ := values[subchart.Name()].(map[string]any)
		if err := s.validate(subchart, subchartValues); err != nil {
			return err
		}
	}
	return nil
}

// redactViolation removes the strings that violation and its causes quote, because a value may be secret.
func redactViolation(violation *jsonschema.ValidationError) {
	const redacted = "(redacted)"
	switch cause := violation.ErrorKind.(type) {
	case *kind.Pattern:
		cause.Got = redacted
	case *kind.Format:
		cause.Got = redacted
		cause.Err = errors.New("it cannot be parsed")
	}
	for _, cause := range violation.Causes {
		redactViolation(cause)
	}
}

// joinLines returns the items of an indented list on one line.
func joinLines(list string) string {
	var items []string
	for line := range strings.Lines(list) {
		items = append(items, strings.TrimPrefix(strings.TrimSpace(line), "- "))
	}
	return strings.Join(items, "; ")
}
