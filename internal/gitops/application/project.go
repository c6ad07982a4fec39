package application

import (
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// Project is an AppProject.
type Project struct {
	Object manifest.Object
	Name   string
	// Host is the cluster that the AppProject is applied to. It restricts the Applications with the same Host.
	Host Cluster
	Spec ProjectSpec
}

// ProjectSpec has the fields of an AppProject's spec that restrict a sync.
type ProjectSpec struct {
	SourceRepos                []string                    `json:"sourceRepos"`
	SourceNamespaces           []string                    `json:"sourceNamespaces"`
	Destinations               []Destination               `json:"destinations"`
	DestinationServiceAccounts []DestinationServiceAccount `json:"destinationServiceAccounts"`
	ClusterResourceWhitelist   []ResourcePattern           `json:"clusterResourceWhitelist"`
	ClusterResourceBlacklist   []ResourcePattern           `json:"clusterResourceBlacklist"`
	NamespaceResourceWhitelist []ResourcePattern           `json:"namespaceResourceWhitelist"`
	NamespaceResourceBlacklist []ResourcePattern           `json:"namespaceResourceBlacklist"`

	PermitOnlyProjectScopedClusters bool `json:"permitOnlyProjectScopedClusters"`
}

// DestinationServiceAccount is the account that Argo CD impersonates for the destinations that match two glob patterns.
type DestinationServiceAccount struct {
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
	// DefaultServiceAccount is "name" or "namespace:name".
	DefaultServiceAccount string `json:"defaultServiceAccount"`
}

// ResourcePattern has glob patterns for objects. An empty Name matches every name.
type ResourcePattern struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}
