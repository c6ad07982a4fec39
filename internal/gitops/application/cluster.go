package application

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/application/applicationset"
)

// The name and the server by which Argo CD refers to the cluster that it runs in.
const (
	LocalClusterName   = applicationset.LocalClusterName
	LocalClusterServer = applicationset.LocalClusterServer
)

const (
	labelSecretType      = "argocd.argoproj.io/secret-type"
	secretTypeCluster    = "cluster"
	secretTypeRepository = "repository"
)

// Cluster is a destination of Applications.
type Cluster struct {
	Name, Server string
	// Project is set for a project-scoped cluster, which is a permitted destination of that project.
	Project             string
	Labels, Annotations map[string]string
}

// ID is equal for equal clusters. It is the name, or the server of a cluster that nothing declares.
func (c Cluster) ID() string { return cmp.Or(c.Name, c.Server) }

// IsLocal reports whether c is the cluster that the roots are applied to.
func (c Cluster) IsLocal() bool { return c.Server == LocalClusterServer }

// hostKey identifies the Argo CD installation in a cluster. It is empty for the local one, whose name a Secret can change.
type hostKey string

func (c Cluster) getHostKey() hostKey {
	if c.IsLocal() {
		return ""
	}
	return hostKey(c.ID())
}

// ParseCluster parses NAME[=SERVER][,LABEL=VALUE]...
func ParseCluster(text string) (Cluster, error) {
	fields := strings.Split(text, ",")
	name, server, _ := strings.Cut(fields[0], "=")
	if name == "" {
		return Cluster{}, errors.New("the cluster has no name")
	}
	defaultServer := "https://" + name + ".invalid" // Templates need a server that is distinct for each cluster.
	if name == LocalClusterName {
		defaultServer = LocalClusterServer
	}
	cluster := Cluster{Name: name, Server: cmp.Or(server, defaultServer), Labels: map[string]string{labelSecretType: secretTypeCluster}}
	for _, field := range fields[1:] {
		key, value, found := strings.Cut(field, "=")
		if !found || key == "" {
			return Cluster{}, fmt.Errorf("the label %q must have the form KEY=VALUE", field)
		}
		cluster.Labels[key] = value
	}
	return cluster, nil
}

// clusterSet has the clusters that are registered with one Argo CD, by ID.
type clusterSet map[string]Cluster

func (s clusterSet) listSorted() []Cluster {
	return slices.SortedFunc(maps.Values(s), func(a, b Cluster) int { return cmp.Compare(a.ID(), b.ID()) })
}

// findByServer returns the cluster with server, and of several the one with the lowest ID.
func (s clusterSet) findByServer(server string) (match Cluster, found bool) {
	for _, cluster := range s {
		if cluster.Server == server && (!found || cluster.ID() < match.ID()) {
			match, found = cluster, true
		}
	}
	return match, found
}

func (s clusterSet) getLocalCluster() Cluster {
	if cluster, found := s.findByServer(LocalClusterServer); found {
		return cluster
	}
	return Cluster{Name: LocalClusterName, Server: LocalClusterServer}
}

// resolveDestination returns the cluster that destination refers to, for the Argo CD that runs in host and has the clusters s.
func (s clusterSet) resolveDestination(destination Destination, host Cluster) Cluster {
	server := strings.TrimRight(destination.Server, "/")
	cluster, found := s[destination.Name]
	if server != "" {
		cluster, found = s.findByServer(server)
	}
	if !found {
		cluster = Cluster{Name: destination.Name, Server: server}
	}
	if cluster.IsLocal() || !found && cluster.Name == LocalClusterName {
		return host
	}
	return cluster
}
