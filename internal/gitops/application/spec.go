package application

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/internal/gitops/application/applicationset"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// Spec has the fields of an Application's spec that determine what is synced, and how.
type Spec struct {
	Project        string          `json:"project"`
	Destination    Destination     `json:"destination"`
	Source         *Source         `json:"source"`
	Sources        []Source        `json:"sources"`
	SourceHydrator *SourceHydrator `json:"sourceHydrator"`
	SyncPolicy     SyncPolicy      `json:"syncPolicy"`
}

// ListSources returns the sources that Argo CD renders.
func (s Spec) ListSources() []Source {
	switch {
	case s.SourceHydrator != nil:
		return []Source{s.SourceHydrator.DrySource}
	case len(s.Sources) > 0:
		return s.Sources
	case s.Source != nil:
		return []Source{*s.Source}
	}
	return nil
}

// Destination is a cluster, by server or by name, and a namespace. In a Project, each field is a glob pattern.
type Destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Source is a directory of a Git repository, or a chart of a Helm repository.
type Source struct {
	RepoURL        string `json:"repoURL"`
	TargetRevision string `json:"targetRevision"`
	TagPrefix      string `json:"tagPrefix"`
	Path           string `json:"path"`
	Chart          string `json:"chart"`
	// Ref is the name by which other sources refer to this repository in their values files.
	Ref string `json:"ref"`
	source.Spec
}

func (s Source) isOCI() bool { return strings.HasPrefix(s.RepoURL, "oci://") }

// SourceHydrator commits the output of DrySource to a branch, which Argo CD then syncs.
type SourceHydrator struct {
	DrySource Source `json:"drySource"`
}

// SyncPolicy is when and how an Application is synced.
type SyncPolicy struct {
	Automated *Automated `json:"automated"`
	Retry     *Retry     `json:"retry"`
	// SyncOptions have the form "Name=value".
	SyncOptions              []string           `json:"syncOptions"`
	ManagedNamespaceMetadata *NamespaceMetadata `json:"managedNamespaceMetadata"`
}

// IsAutomated reports whether Argo CD syncs a new commit without a user's request.
func (p SyncPolicy) IsAutomated() bool {
	return p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// HasOption reports whether p has a sync option, such as "CreateNamespace=true".
func (p SyncPolicy) HasOption(option string) bool { return slices.Contains(p.SyncOptions, option) }

// Automated has the options of an automated sync.
type Automated struct {
	Enabled    *bool `json:"enabled"` // true if nil
	Prune      bool  `json:"prune"`
	SelfHeal   bool  `json:"selfHeal"`
	AllowEmpty bool  `json:"allowEmpty"`
}

// Retry is how often a failed sync is repeated. If it is nil, an automated sync is retried 5 times.
type Retry struct {
	Limit   int64 `json:"limit"` // unlimited if negative
	Refresh bool  `json:"refresh"`
}

// NamespaceMetadata is set on the namespace that the sync option CreateNamespace=true creates.
type NamespaceMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

func decodeSpec(object manifest.Object, spec any) error {
	if err := applicationset.DecodeValue(object.Object["spec"], spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	return nil
}

// validateApplication returns the first reason for which the API server or Argo CD would reject app.
func validateApplication(app *Application) error {
	name := cmp.Or(app.Name, strings.TrimSuffix(app.Object.GetGenerateName(), "-"))
	destination := app.Spec.Destination
	sources := app.Spec.ListSources()
	switch {
	case len(validation.IsDNS1123Subdomain(name)) > 0:
		return fmt.Errorf(`the name %q is invalid: use lowercase letters, digits, "-" and "."`, name)
	case destination.Server != "" && destination.Name != "":
		return errors.New("spec.destination has both server and name: remove one")
	case destination.Server == "" && destination.Name == "":
		return errors.New("spec.destination needs a server or a name")
	case len(sources) == 0:
		return errors.New("spec needs source or sources")
	}
	for _, s := range sources {
		switch {
		case s.RepoURL == "":
			return errors.New("a source has no repoURL")
		case s.Path == "" && s.Chart == "" && s.Ref == "" && !s.isOCI() && len(app.Spec.Sources) == 0:
			return errors.New(`the source needs a path or a chart: for the top of the repository, set path to "."`)
		case s.Chart != "" && s.Ref != "":
			return fmt.Errorf("the source with the ref %q is a chart, but only a Git repository can supply values files", s.Ref)
		}
	}
	return nil
}
