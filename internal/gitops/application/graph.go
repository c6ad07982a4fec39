// Package application follows Argo CD's Applications and ApplicationSets from a set of root manifests, and renders every
// source that it finds. It needs no cluster. A source that it cannot render is reported, and never treated as empty.
// The result does not depend on the order in which concurrent renders finish.
package application

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// GroupVersion is the API of Argo CD's kinds.
var GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// Argo CD's kinds.
var (
	KindApplication    = GroupVersion.WithKind("Application").GroupKind()
	KindApplicationSet = GroupVersion.WithKind("ApplicationSet").GroupKind()
	KindProject        = GroupVersion.WithKind("AppProject").GroupKind()

	Kinds = []schema.GroupKind{KindApplication, KindApplicationSet, KindProject}
)

// Graph is the result of Resolve. Its objects are shared with the renderer's cache, and must be copied before a change.
type Graph struct {
	// Roots has the contents of Input.Paths and Input.Contents. An Application may render some of the same objects, which
	// is no conflict: the roots are applied once, by hand.
	Roots manifest.Contents
	// Applications lists each Application once, and after its parent.
	Applications []*Application
	Projects     []*Project
	// Clusters are the clusters that Input.Clusters and the cluster Secrets declare, and the local one, sorted by name.
	Clusters []Cluster
	// NotRendered lists what may deploy objects that the graph lacks.
	NotRendered []NotRendered
	// Errors are the failures that belong to no single Application's sources: an invalid Application or ApplicationSet,
	// a cycle, or an exceeded limit.
	Errors []*Error
}

// ListSkippedFiles returns the skipped files of the roots and of all Applications, each once.
func (g *Graph) ListSkippedFiles() []manifest.SkippedFile {
	parts := []manifest.Contents{g.Roots}
	for _, app := range g.Applications {
		parts = append(parts, app.Contents)
	}
	return manifest.ListSkipped(parts...)
}

// Application is an Argo CD Application and the objects of its sources.
type Application struct {
	// Object is the manifest. If an ApplicationSet generated it, it has the position of the ApplicationSet, and is not
	// among the objects of Parent.
	Object manifest.Object
	// Name is unique among the Applications of Host, together with Namespace.
	Name, Namespace string
	Finalizers      []string
	Spec            Spec

	// Host is the cluster whose Argo CD manages the Application: the destination of Parent, or else the local cluster.
	Host Cluster
	// Cluster is Spec.Destination, resolved. A cluster that nothing declares has only a name or only a server.
	Cluster Cluster
	// Parent rendered the Application or its ApplicationSet. It is nil if only the roots declare it.
	Parent *Application
	// Generator is nil unless an ApplicationSet generated the Application.
	Generator *Generator

	// Contents has the objects of all sources. Of objects with one identity in several sources, the last is kept.
	// Namespaced objects that name no namespace belong in Spec.Destination.Namespace.
	manifest.Contents
	// Incomplete is set if Graph.NotRendered has a source of the Application. Contents then lacks that source's objects.
	Incomplete bool
	// Err is set if a source is invalid. Argo CD then syncs nothing, and Contents is empty.
	Err error
}

// Generator is the origin of a generated Application.
type Generator struct {
	// ApplicationSet is one of the objects of the Application's parent, or of the roots.
	ApplicationSet manifest.Object
	// Files are the files and directories that Git generators derived this Application's parameters from.
	Files []string
}

// NotRendered is a source, a generator or an object of another tool that was not followed.
type NotRendered struct {
	// Position is that of the object that refers to it.
	manifest.Position
	// Kind and Name identify that object, such as an Application, an ApplicationSet or a HelmRelease.
	Kind, Name string
	// Application is that object if it is an Application. Otherwise it rendered the object, and is nil for a root object.
	Application *Application
	// Message names what was not rendered, and the remedy if there is one.
	Message string
}

// Error is a failure to follow an Application or an ApplicationSet.
type Error struct {
	// Object is the Application or the ApplicationSet.
	Object manifest.Object
	// Parent rendered Object, and is nil for a root object.
	Parent *Application
	// Cause does not repeat the position or the name of Object.
	Cause error
}

func (e *Error) Error() string {
	return e.Object.Errorf("%s %s: %v", e.Object.GetKind(), e.Object.GetName(), e.Cause).Error()
}

func (e *Error) Unwrap() error { return e.Cause }
