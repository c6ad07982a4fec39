package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/kube/crdschema"
)

// ErrIncompatible means that the check completed and found objects that the shipped CRDs would not preserve.
var ErrIncompatible = errors.New("replacing the CRDs would lose, invalidate or reinterpret stored values")

// ignoredKinds share the group but need no takeover: Capsule Proxy's, which it
// continues to serve, and Capsule's short-lived quota reservations.
var ignoredKinds = []string{"ProxySetting", "GlobalProxySettings", "QuantityLedger"}

// An installedDefinition is a CRD in the cluster, with the one that would replace it.
type installedDefinition struct {
	definition
	shipped *shippedDefinition // nil if Capstan does not serve the kind
}

// hasConversion reports whether d has an older version or a conversion webhook.
func (d *installedDefinition) hasConversion() bool {
	return len(d.Spec.Versions) > 1 || d.Spec.Conversion != nil && d.Spec.Conversion.Strategy != apiextensionsv1.NoneConverter
}

// needsReplacement reports whether Capstan serves the kind of d with a different CRD.
func (d *installedDefinition) needsReplacement() bool {
	return d.shipped != nil && (d.hasConversion() || !hasShippedSchema(d))
}

// CheckCompatibility prints each stored value that the shipped CRDs would prune, change or
// reject, and returns [ErrIncompatible] if there is one. It only reads from the cluster.
func CheckCompatibility(ctx context.Context, config *rest.Config, out io.Writer) error {
	c, err := newClient(config)
	if err != nil {
		return err
	}
	installed, err := listDefinitions(ctx, c)
	if err != nil {
		return err
	}
	if len(installed) == 0 {
		_, err = fmt.Fprintf(out, "This cluster has no definitions in %s, so none would be replaced.\n", currentGroupVersion.Group)
		return err
	}
	if err := checkDefinitions(ctx, c, installed, out); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Checked the objects of %d definition(s): no stored value would be lost.\n", len(installed))
	return err
}

// listDefinitions returns the cluster's CRDs in Capsule's group, except those of ignoredKinds.
func listDefinitions(ctx context.Context, c client.Client) ([]*installedDefinition, error) {
	shipped, err := loadShippedDefinitions()
	if err != nil {
		return nil, err
	}
	var installed []*installedDefinition
	err = forEachMetadata(ctx, c, definitionKind, func(metadata *metav1.PartialObjectMetadata) error {
		_, group, _ := strings.Cut(metadata.Name, ".")
		if group != currentGroupVersion.Group {
			return nil
		}
		d := &installedDefinition{shipped: shipped[metadata.Name]}
		if err := c.Get(ctx, client.ObjectKeyFromObject(metadata), &d.definition); err != nil {
			return err
		}
		if !slices.Contains(ignoredKinds, d.Spec.Names.Kind) {
			installed = append(installed, d)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("list definitions: %w", err)
	}
	return installed, nil
}

func checkDefinitions(ctx context.Context, c client.Client, installed []*installedDefinition, out io.Writer) error {
	findingCount := 0
	for _, d := range installed {
		checks, err := buildVersionChecks(d)
		if err != nil {
			return err
		}
		findings := sets.New[string]() // An object can be read in several versions.
		for _, check := range checks {
			kind := schema.GroupVersionKind{Group: d.Spec.Group, Version: check.version, Kind: d.Spec.Names.Kind}
			err := forEachObject(ctx, c, kind, func(object *unstructured.Unstructured) error {
				for _, message := range check.evaluate(object.Object) {
					findings.Insert(describeObject(object) + ": " + message)
				}
				return nil
			})
			if err != nil {
				return fmt.Errorf("list %s as %s: %w", d.Name, check.version, err)
			}
		}
		for _, finding := range sets.List(findings) {
			fmt.Fprintln(out, terminal.Escape(finding))
		}
		findingCount += findings.Len()
	}
	if findingCount > 0 {
		return fmt.Errorf("%w (%d finding(s)), so no CRD was changed: correct those objects or keep the installed CRDs",
			ErrIncompatible, findingCount)
	}
	return nil
}

// A versionCheck evaluates the objects of a CRD as they are served in one version.
type versionCheck struct {
	version  string
	evaluate func(object map[string]any) (messages []string)
}

// buildVersionChecks returns a check for each version in which the objects of d must be read, or an error if one is not served.
func buildVersionChecks(d *installedDefinition) ([]versionCheck, error) {
	if d.shipped == nil {
		return buildUnservedKindCheck(d)
	}
	currentVersion := findVersion(&d.definition, currentGroupVersion.Version)
	if currentVersion == nil || !currentVersion.Storage {
		return nil, fmt.Errorf("%s does not store %s: install a Capsule release that does", d.Name, currentGroupVersion.Version)
	}
	shipped, err := crdschema.Compile(&d.shipped.Spec.Versions[0])
	if err != nil {
		return nil, fmt.Errorf("shipped %s: %w", d.Name, err)
	}

	// Without a conversion webhook, reading in the current version hides the fields that only another stored version has.
	versionNames := sets.New(currentGroupVersion.Version)
	if d.Spec.Conversion.Strategy == apiextensionsv1.NoneConverter {
		versionNames.Insert(d.Status.StoredVersions...)
	}
	var checks []versionCheck
	for _, name := range sets.List(versionNames) {
		version := findVersion(&d.definition, name)
		if version == nil || !version.Served {
			return nil, fmt.Errorf("%s has the stored version %s but does not serve it: set served to true", d.Name, name)
		}
		isCurrent := name == currentGroupVersion.Version
		if isCurrent && hasShippedSchema(d) {
			continue // Replacing this schema changes nothing.
		}
		installed, err := crdschema.Compile(version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Name, err)
		}
		evaluate := func(object map[string]any) []string {
			messages := findChanges(object, installed, shipped)
			if isCurrent {
				messages = append(messages, findInvalidValues(object, shipped)...)
			}
			if isCurrent && predatesKindRules(version) {
				messages = append(messages, findReinterpretedRules(object)...)
			}
			return messages
		}
		checks = append(checks, versionCheck{version: name, evaluate: evaluate})
	}
	return checks, nil
}

// buildUnservedKindCheck returns a check that every object fails: it would remain stored, and no operator would enforce it.
func buildUnservedKindCheck(d *installedDefinition) ([]versionCheck, error) {
	evaluate := func(map[string]any) []string {
		return []string{"would have no effect: Capstan does not serve this kind"}
	}
	for _, version := range d.Spec.Versions {
		if version.Served {
			return []versionCheck{{version: version.Name, evaluate: evaluate}}, nil
		}
	}
	return nil, fmt.Errorf("%s serves no version, so its objects cannot be listed", d.Name)
}

func hasShippedSchema(d *installedDefinition) bool {
	version := findVersion(&d.definition, currentGroupVersion.Version)
	return version != nil && equality.Semantic.DeepEqual(version.Schema, d.shipped.Spec.Versions[0].Schema)
}

func findVersion(d *definition, name string) *apiextensionsv1.CustomResourceDefinitionVersion {
	for index := range d.Spec.Versions {
		if d.Spec.Versions[index].Name == name {
			return &d.Spec.Versions[index]
		}
	}
	return nil
}
