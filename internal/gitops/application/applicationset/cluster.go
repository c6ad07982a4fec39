package applicationset

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The name and the server by which Argo CD refers to the cluster that it runs in.
const (
	LocalClusterName   = "in-cluster"
	LocalClusterServer = "https://kubernetes.default.svc"
)

// Cluster is a cluster that is registered with Argo CD, with the metadata of its Secret.
type Cluster struct {
	Name, Server        string
	Project             string
	Labels, Annotations map[string]string
}

var errUnknownClusters = &UnavailableError{
	"the cluster generator knows no registered cluster: add the cluster Secrets to the input, or pass --destination for each cluster",
}

// hiddenAnnotations are the state of Argo CD and kubectl, which Argo CD does not pass to templates.
var hiddenAnnotations = []string{
	"argocd.argoproj.io/refresh", "argocd.argoproj.io/refresh-timestamp", "argocd.argoproj.io/hydrate",
	"argocd.argoproj.io/hydrate-timestamp", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
	"kubectl.kubernetes.io/last-applied-configuration",
}

type clusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
}

func (e *expansion) generateFromClusters(generator clusterGenerator) ([]parameterSet, error) {
	if err := validateSelector(generator.Selector); err != nil {
		return nil, err
	}
	var (
		sets     []parameterSet
		flatList []any
	)
	for _, cluster := range e.selectClusters(generator.Selector) {
		parameters := e.toParameters(describeCluster(cluster))
		if err := e.addValues(parameters, generator.Values); err != nil {
			return nil, err
		}
		sets = append(sets, parameterSet{values: parameters})
		flatList = append(flatList, parameters)
	}
	if generator.FlatList && len(sets) > 0 {
		return []parameterSet{{values: map[string]any{"clusters": flatList}}}, nil
	}
	return sets, nil
}

// selectClusters returns the clusters that match selector. The local cluster needs no Secret, but then matches only the
// empty selector.
func (e *expansion) selectClusters(selector metav1.LabelSelector) []Cluster {
	if len(e.Clusters) == 0 {
		e.lacksClusters = true
		if e.readsClusterMetadata {
			return nil // The labels of the local cluster would come from its Secret, which is not in the input.
		}
	}
	selected := slices.DeleteFunc(slices.Clone(e.Clusters), func(cluster Cluster) bool { return !matchSelector(selector, cluster.Labels) })
	hasLocal := slices.ContainsFunc(selected, func(cluster Cluster) bool { return cluster.Server == LocalClusterServer })
	if isEmptySelector(selector) && !hasLocal {
		selected = append(selected, Cluster{Name: LocalClusterName, Server: LocalClusterServer})
	}
	return selected
}

func describeCluster(cluster Cluster) map[string]any {
	values := map[string]any{
		"name": cluster.Name, "nameNormalized": normalizeName(cluster.Name), "server": cluster.Server, "project": cluster.Project,
	}
	if len(cluster.Labels) == 0 {
		return values
	}
	// The maps are typed as in Argo CD, so that `index` yields "" for a missing key.
	metadata := map[string]any{"labels": cluster.Labels}
	annotations := maps.Clone(cluster.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return slices.Contains(hiddenAnnotations, key) })
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	values["metadata"] = metadata
	return values
}
