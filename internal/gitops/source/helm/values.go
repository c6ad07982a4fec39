package helm

import (
	"bytes"
	"fmt"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// ValuesFile is YAML that overrides a chart's values.
type ValuesFile struct {
	Name string // as in Position.File; empty for inline values
	Data []byte
}

// Parameter overrides the value at Name, a path in the syntax of Helm's --set.
type Parameter struct {
	Name, Value string
	Type        ParameterType
}

// ParameterType is how the Value of a Parameter is parsed. A greater type has precedence.
type ParameterType int

// The types of parameters.
const (
	TypedParameter   ParameterType = iota // as for --set
	StringParameter                       // as for --set-string
	LiteralParameter                      // as for the content of --set-file
)

// mergeValues returns the values that release overrides.
func mergeValues(release Release) (map[string]any, error) {
	values := map[string]any{}
	for _, file := range release.ValuesFiles {
		parsed, err := loader.LoadValues(bytes.NewReader(file.Data))
		switch {
		case err != nil && file.Name == "":
			return nil, fmt.Errorf("the inline values are invalid: %w", manifest.RedactError(err))
		case err != nil:
			return nil, newValuesError(file, err)
		}
		values = loader.MergeMaps(values, parsed)
	}
	for _, parameterType := range []ParameterType{TypedParameter, StringParameter, LiteralParameter} {
		for _, parameter := range release.Parameters {
			if parameter.Type != parameterType {
				continue
			}
			if err := setParameter(values, parameter); err != nil {
				return nil, fmt.Errorf("parameter %q: %w", parameter.Name, err)
			}
		}
	}
	return values, nil
}

// newValuesError returns the syntax error in file with its line, or else cause.
func newValuesError(file ValuesFile, cause error) error {
	if err := manifest.ValidateYAML(file.Name, file.Data); err != nil {
		return err
	}
	return manifest.Position{File: file.Name}.Errorf("values must be a mapping: %v", manifest.RedactError(cause))
}

func setParameter(values map[string]any, parameter Parameter) error {
	assignment := parameter.Name + "=" + escapeCommas(parameter.Value)
	switch parameter.Type {
	case StringParameter:
		return strvals.ParseIntoString(assignment, values)
	case LiteralParameter:
		return strvals.ParseIntoFile(parameter.Name+"=content", values, func([]rune) (any, error) { return parameter.Value, nil })
	default:
		return strvals.ParseInto(assignment, values)
	}
}

// escapeCommas keeps a comma in value from starting another assignment. A list such as {a,b} is unchanged.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}
