package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/gitops/application/applicationset"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/gitops/source/watchdog"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// defaultNamespace is the namespace of a root Application that names none.
const defaultNamespace = "argocd"

// fluxKinds refer to sources that are reported as not rendered.
var fluxKinds = []schema.GroupKind{
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"},
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
	{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"},
}

// expansionLimits bound one ApplicationSet, whose templates run once for each field of each parameter set. The time includes
// the fetch of a Git generator's repository.
var expansionLimits = watchdog.Limits{Time: 3 * time.Minute, Memory: source.MaxRenderMemory}

// traversal visits the Applications breadth first. It renders those of one depth concurrently, and then visits their
// objects in order.
type traversal struct {
	Input
	repositories      *repositoryIndex
	assumed, observed *configuration

	graph        Graph
	declarations map[declarationKey]*declaration
	// pending are the Applications of the next depth.
	pending []*Application
}

func (t *traversal) buildGraph(ctx context.Context, roots manifest.Contents) *Graph {
	t.graph.Roots = roots
	t.declarations = map[declarationKey]*declaration{}
	t.visitObjects(ctx, roots.Objects, nil)
	for len(t.pending) > 0 && ctx.Err() == nil {
		applications := t.pending
		t.pending = nil
		notRendered := make([][]NotRendered, len(applications))
		var workers errgroup.Group
		workers.SetLimit(runtime.GOMAXPROCS(0))
		for index, app := range applications {
			workers.Go(func() error {
				notRendered[index] = t.renderApplication(ctx, app)
				return nil
			})
		}
		_ = workers.Wait() // Failures are in the Applications.
		for index, app := range applications {
			t.graph.NotRendered = append(t.graph.NotRendered, notRendered[index]...)
			t.visitObjects(ctx, app.Objects, app)
		}
	}

	// A root Application is listed first even if linkDeclaration has given it a parent since.
	slices.SortStableFunc(t.graph.Applications, func(a, b *Application) int { return cmp.Compare(getDepth(a), getDepth(b)) })
	clusters := t.assumed.clusters[""]
	t.graph.Clusters = clusters.listSorted()
	if !slices.ContainsFunc(t.graph.Clusters, Cluster.IsLocal) {
		t.graph.Clusters = append(t.graph.Clusters, clusters.getLocalCluster())
		slices.SortFunc(t.graph.Clusters, func(a, b Cluster) int { return cmp.Compare(a.ID(), b.ID()) })
	}
	return &t.graph
}

// getDepth returns the number of Applications from a root to app, including app. app may be nil.
func getDepth(app *Application) int {
	depth := 0
	for ; app != nil; app = app.Parent {
		depth++
	}
	return depth
}

// visitObjects adds what the objects of parent declare. parent is nil for the roots.
func (t *traversal) visitObjects(ctx context.Context, objects []manifest.Object, parent *Application) {
	host := t.assumed.clusters[""].getLocalCluster()
	namespace := defaultNamespace
	if parent != nil {
		host = parent.Cluster
		namespace = cmp.Or(parent.Spec.Destination.Namespace, defaultNamespace)
	}
	t.observed.addObjects(objects, host.getHostKey())
	for _, object := range objects {
		kind := object.GroupVersionKind().GroupKind()
		if !slices.Contains(Kinds, kind) && !slices.Contains(fluxKinds, kind) {
			continue
		}
		d := &declaration{object: object, namespace: cmp.Or(object.GetNamespace(), namespace), host: host, parent: parent}
		if !t.addDeclaration(d) {
			continue
		}
		switch kind {
		case KindApplication:
			t.addApplication(d)
		case KindApplicationSet:
			t.expandApplicationSet(ctx, d)
		case KindProject:
			t.addProject(d)
		default:
			t.addNotRendered(d, "Flux's sources are not followed: pass the directory that it deploys as a path")
		}
	}
}

func (t *traversal) addApplication(d *declaration) {
	if len(t.graph.Applications) == maxApplications {
		if !slices.ContainsFunc(t.graph.Errors, func(e *Error) bool { return errors.Is(e, errTooManyApplications) }) {
			t.addError(d, errTooManyApplications)
		}
		return
	}
	if getDepth(d.parent) >= maxDepth {
		t.addError(d, fmt.Errorf("it is nested in more than the limit of %d Applications: %s", maxDepth, formatAncestry(d.parent, nil)))
		return
	}
	app := &Application{
		Object: d.object, Name: d.object.GetName(), Namespace: d.namespace, Finalizers: d.object.GetFinalizers(),
		Host: d.host, Parent: d.parent, Generator: d.generator,
	}
	err := decodeSpec(d.object, &app.Spec)
	if err == nil {
		err = validateApplication(app)
	}
	if err != nil {
		t.addError(d, err)
		return
	}
	app.Cluster = t.assumed.clusters[d.host.getHostKey()].resolveDestination(app.Spec.Destination, d.host)
	d.applications = append(d.applications, app)
	t.graph.Applications = append(t.graph.Applications, app)
	t.pending = append(t.pending, app)
}

var errTooManyApplications = fmt.Errorf("there are more than the limit of %d Applications: plan fewer roots at a time", maxApplications)

func (t *traversal) expandApplicationSet(ctx context.Context, set *declaration) {
	host := set.host.getHostKey()
	environment := applicationset.Environment{
		NewGlobbing: t.assumed.newGlobbing[host],
		OpenRepository: func(url, targetRevision string) (source.Checkout, error) {
			opened, err := t.repositories.openRevision(ctx, Source{RepoURL: url, TargetRevision: targetRevision})
			if opened.isIgnored != nil {
				opened.FS = filteredFS{opened.FS, opened.isIgnored}
			}
			return opened.Checkout, err
		},
	}
	for _, cluster := range t.assumed.clusters[host].listSorted() {
		environment.Clusters = append(environment.Clusters, applicationset.Cluster(cluster))
	}
	result, err := watchdog.Run(ctx, set.object.String(), expansionLimits, func() (applicationset.Result, error) {
		return applicationset.Generate(set.object.Unstructured, environment), nil
	})
	if err != nil {
		t.addError(set, err)
	}
	for _, err := range result.Errors {
		if isUnavailable(err) {
			t.addNotRendered(set, err.Error())
		} else {
			t.addError(set, err)
		}
	}
	for _, generated := range result.Applications {
		generated.Object.SetNamespace(set.namespace)
		d := &declaration{
			object:    manifest.Object{Unstructured: generated.Object, Position: set.object.Position},
			namespace: set.namespace, host: set.host, parent: set.parent,
			generator: &Generator{ApplicationSet: set.object, Files: generated.Files},
		}
		if t.addDeclaration(d) {
			t.addApplication(d)
			set.applications = append(set.applications, d.applications...)
		}
	}
}

func (t *traversal) addProject(d *declaration) {
	project := &Project{Object: d.object, Name: d.object.GetName(), Host: d.host}
	if err := decodeSpec(d.object, &project.Spec); err != nil {
		t.addError(d, err)
		return
	}
	t.graph.Projects = append(t.graph.Projects, project)
}

// addError reports cause at d, or at its ApplicationSet if d was generated.
func (t *traversal) addError(d *declaration, cause error) {
	object := d.object
	if d.generator != nil {
		object = d.generator.ApplicationSet
		cause = fmt.Errorf("%s: %w", d.describe(), cause)
	}
	t.graph.Errors = append(t.graph.Errors, &Error{Object: object, Parent: d.parent, Cause: cause})
}

func (t *traversal) addNotRendered(d *declaration, message string) {
	t.graph.NotRendered = append(t.graph.NotRendered, NotRendered{
		Position: d.object.Position, Kind: d.object.GetKind(), Name: d.object.GetName(),
		Application: d.parent, Message: message,
	})
}
