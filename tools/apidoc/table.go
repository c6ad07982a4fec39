package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schemaProps = apiextensionsv1.JSONSchemaProps

// A typeLocation is the kind and path at which the fields of a type are listed. Later uses of the type link to it.
type typeLocation struct{ kind, path string }

// A fieldTable lists the fields of one kind, in the order of their declaration.
type fieldTable struct {
	kind      string
	rows      strings.Builder
	described map[reflect.Type]typeLocation
}

func (t *fieldTable) addFields(prefix string, object reflect.Type, schema *schemaProps) {
	for field := range object.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property, served := schema.Properties[name]
		switch {
		case prefix == "" && name != "spec" && name != "status":
		case field.Anonymous && name == "":
			t.addFields(prefix, getElementType(field.Type), schema)
		case served:
			if isKubernetesType(object) {
				property.Description = "As in a " + object.Name() + "."
			}
			t.addField(prefix+name, field.Type, &property, slices.Contains(schema.Required, name))
		}
	}
}

func (t *fieldTable) addField(path string, goType reflect.Type, schema *schemaProps, required bool) {
	goType = getElementType(goType)
	description := formatDescription(schema.Description)
	// A field without a comment inherits that of its type, which starts with a Go name that is not in the schema.
	if rest, inherited := strings.CutPrefix(description, goType.Name()+" "); inherited {
		description = "It " + rest
	}
	if schema.Default != nil {
		description += fmt.Sprintf(" Default: `%s`.", schema.Default.Raw)
	}
	container, inner, schema := unwrapSchema(path, schema)
	name, expand := t.formatTypeName(goType, schema)
	if required {
		name += ", required"
	}
	if values := schema.Enum; len(values) > 0 {
		var names []string
		for _, value := range values {
			names = append(names, "`"+strings.Trim(string(value.Raw), `"`)+"`")
		}
		description += " One of " + strings.ReplaceAll(strings.Join(names, ", "), "``", "`\"\"`") + "."
	}
	// Omit the rows for spec and status themselves, which have no information.
	if !expand || strings.Contains(path, ".") {
		fmt.Fprintf(&t.rows, "| `%s` | %s%s | %s |\n", path, container, name, strings.TrimSpace(description))
	}
	if expand {
		t.described[goType] = typeLocation{t.kind, inner}
		t.addFields(inner+".", goType, schema)
	}
}

// formatTypeName returns the name of a type that is not a list or a map, and whether to list its fields.
func (t *fieldTable) formatTypeName(goType reflect.Type, schema *schemaProps) (name string, expand bool) {
	first, seen := t.described[goType]
	switch {
	case isKubernetesType(goType):
		return "*" + goType.Name() + "*", false
	case seen && first.kind == t.kind:
		return "object, as `" + first.path + "`", false
	case seen:
		return fmt.Sprintf("object, as %s `%s`", formatLink(first.kind), first.path), false
	case schema.Type == "":
		return "any", false
	default:
		return schema.Type, len(schema.Properties) > 0
	}
}

// unwrapSchema returns the element schema of nested lists and maps, with a prefix such as "list of " and the element's
// path.
func unwrapSchema(path string, schema *schemaProps) (container, inner string, _ *schemaProps) {
	for {
		switch {
		case schema.Items != nil:
			container += "list of "
			path += "[]"
			schema = schema.Items.Schema
		case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
			container += "map of "
			path += ".*"
			schema = schema.AdditionalProperties.Schema
		default:
			return container, path, schema
		}
	}
}

// getElementType returns the innermost element type of pointers, slices and maps.
func getElementType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

func isKubernetesType(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), "k8s.io/")
}
