// Package crdschema prunes, defaults and validates a custom resource in memory,
// with the libraries of the API server and in its order. It performs no I/O.
package crdschema

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// A Schema is the compiled schema of one version of a CRD.
type Schema struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	rules     *cel.Validator // nil if the schema has no CEL rules
}

// Compile returns an error if version has no structural schema.
func Compile(version *apiextensionsv1.CustomResourceDefinitionVersion) (*Schema, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("version %s has no schema.openAPIV3Schema", version.Name)
	}
	var properties apiextensions.JSONSchemaProps
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &properties, nil)
	if err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&properties)
	if err != nil {
		return nil, err
	}
	structureErrors := structural.ValidateStructural(nil, structure)
	if len(structureErrors) > 0 {
		return nil, structureErrors.ToAggregate()
	}
	openAPI, _, err := validation.NewSchemaValidator(&properties)
	if err != nil {
		return nil, err
	}
	return &Schema{structure: structure, openAPI: openAPI, rules: cel.NewValidator(structure, true, celconfig.PerCallLimit)}, nil
}

// PruneAndDefault modifies object as the API server does when it decodes one, and returns the paths of the pruned fields.
func (s *Schema) PruneAndDefault(object map[string]any) []string {
	prunedPaths := pruning.PruneWithOptions(object, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structure)
	defaulting.Default(object, s.structure)
	return prunedPaths
}

// Validate validates a pruned and defaulted object as on create, except for its own metadata.
func (s *Schema) Validate(object map[string]any) field.ErrorList {
	validationErrors := slices.Concat(
		validation.ValidateCustomResource(nil, object, s.openAPI),
		objectmeta.Validate(context.Background(), nil, object, s.structure, false),
		listtype.ValidateListSetsAndMaps(nil, s.structure, object),
	)
	if len(validationErrors) > 0 {
		return validationErrors // CEL rules assume that the types are valid.
	}
	validationErrors, _ = s.rules.Validate(context.Background(), nil, s.structure, object, nil, celconfig.RuntimeCELCostBudget)
	return validationErrors
}
