package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan/apischema"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// destination is what the base and the head share of one cluster.
type destination struct {
	id string
	// name is the value of the Cluster fields in the report.
	name    string
	catalog *apischema.Catalog
	live    *Live
}

func getDestinationID(cluster application.Cluster) string {
	if cluster.IsLocal() || cluster.ID() == "" {
		return application.LocalClusterServer
	}
	return cluster.ID()
}

// listDestinations returns the local cluster, and then each other cluster that the head or the base deploys to.
func listDestinations(in Input) []*destination {
	applications := in.listApplications()
	local := &destination{id: application.LocalClusterServer}
	destinations := []*destination{local}
	byID := map[string]*destination{local.id: local}
	for _, app := range applications {
		id := getDestinationID(app.Cluster)
		if byID[id] == nil {
			byID[id] = &destination{id: id}
			destinations = append(destinations, byID[id])
		}
		byID[id].name = cmp.Or(byID[id].name, app.Cluster.ID())
	}
	if len(applications) > 0 {
		local.name = cmp.Or(local.name, application.LocalClusterName)
	}
	slices.SortFunc(destinations[1:], func(a, b *destination) int { return cmp.Compare(a.id, b.id) })

	for _, d := range destinations {
		if in.Live != nil && d.id == getDestinationID(in.LiveCluster) {
			d.live = in.Live
			d.catalog = in.Live.catalog
		} else {
			d.catalog = newCatalog(in)
		}
	}
	return destinations
}

// newCatalog returns the kinds of a cluster that is not read. Package application validates Argo CD's own kinds.
func newCatalog(in Input) *apischema.Catalog {
	catalog := &apischema.Catalog{}
	for _, kind := range application.Kinds {
		catalog.Add(kind, apischema.GuessKind(kind.WithVersion(application.GroupVersion.Version), true))
	}
	for _, crd := range in.CRDs {
		catalog.AddCRD(crd.Unstructured)
	}
	return catalog
}

// listGraphs returns the head, and the base if it is valid.
func (in *Input) listGraphs() []*application.Graph {
	if in.Base == nil || in.Base.Err != nil {
		return []*application.Graph{in.Graph}
	}
	return []*application.Graph{in.Graph, in.Base.Graph}
}

func (in *Input) listApplications() []*application.Application {
	var applications []*application.Application
	for _, graph := range in.listGraphs() {
		applications = append(applications, graph.Applications...)
	}
	return applications
}

// SelectCluster returns the destination whose name or server is name.
// If name is empty, it returns the destination whose server is defaultServer, or else the local cluster.
func (in *Input) SelectCluster(name, defaultServer string) (application.Cluster, error) {
	local := application.Cluster{Name: application.LocalClusterName, Server: application.LocalClusterServer}
	clusters := []application.Cluster{local}
	for _, app := range in.listApplications() {
		clusters = append(clusters, app.Cluster)
	}
	expected := strings.TrimSuffix(cmp.Or(name, defaultServer), "/")
	ids := sets.New[string]()
	for _, cluster := range clusters {
		if cluster.Name == expected || strings.TrimSuffix(cluster.Server, "/") == expected {
			return cluster, nil
		}
		ids.Insert(cluster.ID())
	}
	if name == "" {
		return local, nil
	}
	return application.Cluster{}, fmt.Errorf("no Application deploys to %q: the destinations are %s", name, truncateNames(sets.List(ids)))
}

// ListManifests returns the manifests that the head and the base deploy to cluster.
func (in *Input) ListManifests(cluster application.Cluster) []manifest.Object {
	id := getDestinationID(cluster)
	var manifests []manifest.Object
	for _, graph := range in.listGraphs() {
		if id == application.LocalClusterServer {
			manifests = append(manifests, graph.Roots.Objects...)
		}
		for _, app := range graph.Applications {
			if getDestinationID(app.Cluster) == id {
				manifests = append(manifests, app.Objects...)
			}
		}
	}
	return manifests
}
