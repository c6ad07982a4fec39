// Package applicationset computes the Applications of an Argo CD ApplicationSet. It supports the generators that need only
// Git and the list of clusters: list, git, clusters, matrix and merge.
package applicationset

import (
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/operator/template"
)

// maxParameterSets limits the output of one generator, and of all generators of an ApplicationSet.
const maxParameterSets = 20_000

// ResourcesFinalizer makes Argo CD delete the objects of an Application with it. It may have the suffix of a propagation policy.
const ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// Environment is what generators read.
type Environment struct {
	// OpenRepository returns the files of a repository at a revision. Its errors are wrapped in Result.Errors.
	OpenRepository func(url, revision string) (source.Checkout, error)
	// Clusters are the registered clusters. If there is none, the clusters are unknown.
	Clusters []Cluster
	// NewGlobbing is Argo CD's setting under which a "*" in the pattern of a Git file generator does not match "/".
	NewGlobbing bool
}

// Result has the Applications of the generators that succeeded, and the errors of the others.
type Result struct {
	Applications []Application
	Errors       []error
}

// Application is a generated Application, without a namespace.
type Application struct {
	Object *unstructured.Unstructured
	// Files are the files and directories that Git generators derived the parameters from.
	Files []string
}

// UnavailableError reports a generator that may be valid, but whose input is not available offline.
type UnavailableError struct{ message string }

func (e *UnavailableError) Error() string { return e.message }

type spec struct {
	GoTemplate        bool             `json:"goTemplate"`
	GoTemplateOptions []string         `json:"goTemplateOptions"`
	Generators        []map[string]any `json:"generators"`
	Template          map[string]any   `json:"template"`
	TemplatePatch     string           `json:"templatePatch"`
	SyncPolicy        struct {
		PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion"`
	} `json:"syncPolicy"`
}

// expansion is the state of one call of Generate.
type expansion struct {
	Environment
	spec
	templates *templateEngine
	// strictTemplates fails on a missing key, whatever goTemplateOptions says.
	strictTemplates *templateEngine
	fileLists       map[fileListKey][]string
	// readsClusterMetadata is set if a template may refer to the labels or the annotations of a cluster.
	readsClusterMetadata bool
	// lacksClusters is set once a cluster generator has run although the clusters are unknown.
	lacksClusters bool
}

var clusterMetadataPattern = regexp.MustCompile(`\{\{[^}]*metadata`)

// Generate returns the Applications of set, in the order of its generators. It does not modify set.
func Generate(set *unstructured.Unstructured, environment Environment) Result {
	e := &expansion{Environment: environment, fileLists: map[fileListKey][]string{}}
	if err := DecodeValue(set.Object["spec"], &e.spec); err != nil {
		return Result{Errors: []error{fmt.Errorf("spec: %w", err)}}
	}
	var err error
	e.templates, err = newTemplateEngine(e.GoTemplate, e.GoTemplateOptions)
	if err != nil {
		return Result{Errors: []error{err}}
	}
	e.strictTemplates = e.templates
	if e.GoTemplate {
		e.strictTemplates = newGoTemplateEngine(template.MissingKeyError, 0)
	}
	e.readsClusterMetadata = clusterMetadataPattern.MatchString(fmt.Sprint(set.Object["spec"]))

	var result Result
	for index, entry := range e.Generators {
		applications, errs := e.generateApplications(entry)
		result.Applications = append(result.Applications, applications...)
		if len(result.Applications) > maxParameterSets {
			return Result{Errors: []error{fmt.Errorf("the generators yield more than the limit of %d Applications", maxParameterSets)}}
		}
		for _, err := range errs {
			result.Errors = append(result.Errors, fmt.Errorf("spec.generators[%d]: %w", index, err))
		}
	}
	if e.lacksClusters {
		result.Errors = append(result.Errors, errUnknownClusters)
	}
	return result
}

// generateApplications returns the Applications of one entry of spec.generators. Equal errors of its parameter sets are
// reported once, because a mistake in the template causes one for each.
func (e *expansion) generateApplications(entry map[string]any) (applications []Application, errs []error) {
	kinds := listGeneratorKinds(entry)
	if len(kinds) == 0 {
		return nil, []error{errNoGenerator}
	}
	isReported := map[string]bool{}
	for _, kind := range kinds {
		sets, err := e.runGenerator(entry, kind, 0)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		fields := e.mergeGeneratorTemplate(entry[kind])
		for _, set := range sets {
			object, err := e.renderApplication(fields, set.values)
			switch {
			case err == nil:
				applications = append(applications, Application{Object: object, Files: set.files})
			case !isReported[err.Error()]:
				isReported[err.Error()] = true
				errs = append(errs, set.addOrigin(err))
			}
		}
	}
	return applications, errs
}

// mergeGeneratorTemplate returns spec.template with the fields that are not empty in the template of generator.
func (e *expansion) mergeGeneratorTemplate(generator any) map[string]any {
	fields, _ := generator.(map[string]any)
	override, _ := fields["template"].(map[string]any)
	return mergeMaps(e.Template, removeEmptyFields(override))
}

func (e *expansion) renderApplication(fields, parameters map[string]any) (*unstructured.Unstructured, error) {
	engine := e.templates
	if len(parameters) == 0 {
		engine = &templateEngine{} // Without parameters, Argo CD does not evaluate Go templates.
	}
	rendered, err := engine.renderValue(fields, parameters)
	if err != nil {
		return nil, fmt.Errorf("template%w", err)
	}
	object := &unstructured.Unstructured{Object: rendered.(map[string]any)}
	if len(object.GetFinalizers()) == 0 && !e.SyncPolicy.PreserveResourcesOnDeletion {
		object.SetFinalizers([]string{ResourcesFinalizer})
	}
	if e.TemplatePatch != "" {
		if err := e.applyTemplatePatch(object, parameters); err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	object.SetAPIVersion("argoproj.io/v1alpha1")
	object.SetKind("Application")
	return object, nil
}

func (e *expansion) applyTemplatePatch(object *unstructured.Unstructured, parameters map[string]any) error {
	text, err := e.templates.renderString(e.TemplatePatch, parameters)
	if err != nil {
		return err
	}
	var patch map[string]any
	if err := parseYAML([]byte(text), &patch); err != nil {
		return fmt.Errorf("the output is not a YAML mapping: %w", err)
	}
	project, hasProject, _ := unstructured.NestedString(object.Object, "spec", "project")
	finalizers := object.GetFinalizers()
	object.Object = runtime.DeepCopyJSON(applyMergePatch(object.Object, patch))
	if patched := object.GetFinalizers(); len(patched) > 0 {
		object.SetFinalizers(appendUnique(patched, finalizers...))
	}
	if !hasProject {
		return nil
	}
	// A patch cannot move an Application to another project.
	return unstructured.SetNestedField(object.Object, project, "spec", "project")
}
