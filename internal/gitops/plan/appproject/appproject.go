// Package appproject decides what an Argo CD AppProject permits, and which ServiceAccount a sync impersonates.
package appproject

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/glob"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// DefaultName is the project that Argo CD creates. It permits everything until it is modified.
const DefaultName = "default"

// ValidateApplication returns a message for each source or destination of app that project does not permit.
func ValidateApplication(project *application.Project, app *application.Application) []string {
	var denials []string
	for _, s := range app.Spec.ListSources() {
		if !permitsRepository(project.Spec.SourceRepos, s.RepoURL) {
			denials = append(denials, formatDenial(project, "the repository "+source.RedactURL(s.RepoURL), "sourceRepos"))
		}
	}
	if project.Spec.PermitOnlyProjectScopedClusters && app.Cluster.Project != project.Name {
		denials = append(denials, formatDenial(project, "the cluster "+app.Cluster.ID(), "permitOnlyProjectScopedClusters"))
	}
	denials = append(denials, validateDestination(project, app.Cluster, app.Spec.Destination.Namespace)...)

	namespace := app.Object.GetNamespace()
	projectNamespace := project.Object.GetNamespace()
	matchesNamespace := func(pattern string) bool { return matchGlob(pattern, namespace) }
	isForeign := namespace != "" && projectNamespace != "" && namespace != projectNamespace
	if isForeign && !slices.ContainsFunc(project.Spec.SourceNamespaces, matchesNamespace) {
		denials = append(denials, formatDenial(project, fmt.Sprintf("Applications in the namespace %q", namespace), "sourceNamespaces"))
	}
	return slices.Compact(denials)
}

// ValidateObject returns a message for each reason why project does not permit app to apply the object with key.
// It leaves the destination namespace of app to ValidateApplication.
func ValidateObject(project *application.Project, app *application.Application, key objectkey.Key) []string {
	matchesKey := func(pattern application.ResourcePattern) bool {
		return matchGlob(pattern.Group, key.Group) && matchGlob(pattern.Kind, key.Kind) && matchGlob(cmp.Or(pattern.Name, "*"), key.Name)
	}
	spec := &project.Spec
	isNamespaced := key.Namespace != ""
	var field string
	switch {
	case !isNamespaced && slices.ContainsFunc(spec.ClusterResourceBlacklist, matchesKey):
		field = "clusterResourceBlacklist"
	case !isNamespaced && !slices.ContainsFunc(spec.ClusterResourceWhitelist, matchesKey):
		field = "clusterResourceWhitelist"
	case isNamespaced && slices.ContainsFunc(spec.NamespaceResourceBlacklist, matchesKey):
		field = "namespaceResourceBlacklist"
	case isNamespaced && len(spec.NamespaceResourceWhitelist) > 0 && !slices.ContainsFunc(spec.NamespaceResourceWhitelist, matchesKey):
		field = "namespaceResourceWhitelist"
	}
	if field != "" {
		return []string{formatDenial(project, "this "+key.GroupKind().String(), field)}
	}
	if isNamespaced && key.Namespace != app.Spec.Destination.Namespace {
		return validateDestination(project, app.Cluster, key.Namespace)
	}
	return nil
}

func formatDenial(project *application.Project, subject, field string) string {
	return fmt.Sprintf("AppProject %q does not permit %s: change spec.%s at %s, or use another project",
		project.Name, subject, field, project.Object.Position)
}

// permitsRepository reports whether a pattern matches url, and no negated pattern excludes it.
func permitsRepository(patterns []string, url string) bool {
	permitted := false
	for _, pattern := range patterns {
		result := matchNegatable(normalizeURL(pattern), normalizeURL(url), '/')
		if result == excluded {
			return false
		}
		permitted = permitted || result == matched
	}
	return permitted
}

// normalizeURL removes the differences between spellings of a Git URL that use the same protocol.
func normalizeURL(url string) string {
	url = strings.Replace(strings.ToLower(url), "ssh://", "", 1)
	if !strings.Contains(url, "://") {
		url = strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git")
}

func validateDestination(project *application.Project, cluster application.Cluster, namespace string) []string {
	permitted := cluster.Project == project.Name
	for _, destination := range project.Spec.Destinations {
		clusterResult := max(matchCluster(destination.Server, cluster.Server), matchCluster(destination.Name, cluster.Name))
		namespaceResult := matchNegatable(destination.Namespace, namespace)
		if clusterResult == unmatched || namespaceResult == unmatched {
			continue
		}
		permitted = clusterResult == matched && namespaceResult == matched
		if !permitted {
			break
		}
	}
	if permitted {
		return nil
	}
	return []string{formatDenial(project, fmt.Sprintf("the namespace %q of the cluster %s", namespace, cluster.ID()), "destinations")}
}

// matchResult is the result of matching a pattern that may be negated with "!". A greater value takes precedence.
type matchResult int

const (
	unmatched matchResult = iota
	matched
	excluded
)

// matchCluster matches the name or the server of a cluster. An empty value is unknown, and is assumed to match.
func matchCluster(pattern, value string) matchResult {
	switch {
	case pattern == "":
		return unmatched
	case value == "":
		return matched
	}
	return matchNegatable(pattern, value)
}

func matchNegatable(pattern, value string, separators ...rune) matchResult {
	pattern, isNegated := strings.CutPrefix(pattern, "!")
	isMatch := matchGlob(pattern, value, separators...)
	switch {
	case isMatch && isNegated:
		return excluded
	case isMatch || isNegated:
		return matched
	}
	return unmatched
}

// matchGlob reports whether value matches pattern. A lone "*" matches separators too, and an invalid pattern matches nothing.
func matchGlob(pattern, value string, separators ...rune) bool {
	if pattern == "*" || pattern == value {
		return true
	}
	isMatch, _ := glob.Match(pattern, value, separators...)
	return isMatch
}
