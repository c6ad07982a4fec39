package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// matchesKind reports whether section applies to kind. A glob never matches Namespace.
func matchesKind(section *v1beta2.MetadataRule, kind schema.GroupVersionKind) bool {
	if kind == namespaceKind && !slices.Contains(section.Kinds, kind.Kind) {
		return false
	}
	return slices.ContainsFunc(section.Kinds, func(pattern string) bool { return matchesGlob(pattern, kind.Kind) }) &&
		slices.ContainsFunc(listAPIGroups(section), func(pattern string) bool {
			return matchesGlob(pattern, kind.GroupVersion().String()) || matchesGlob(pattern, kind.Group)
		})
}

// coreGroup is the name of the core API group in a rule.
const coreGroup = "v1"

// listAPIGroups returns the distinct apiGroups of section, with coreGroup for an empty name or list.
func listAPIGroups(section *v1beta2.MetadataRule) []string {
	var groups []string
	for _, group := range section.APIGroups {
		groups = appendUnique(groups, cmp.Or(group, coreGroup))
	}
	if len(groups) == 0 {
		return []string{coreGroup}
	}
	return groups
}

// splitAPIGroup returns the group and the version that an entry of apiGroups names. version is empty for any version.
func splitAPIGroup(apiGroup string) (group, version string) {
	if apiGroup == coreGroup {
		return "", coreGroup
	}
	group, version, _ = strings.Cut(apiGroup, "/")
	return group, version
}

// listLiteralKinds returns the kinds that section names without a glob.
func listLiteralKinds(section *v1beta2.MetadataRule) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, apiGroup := range listAPIGroups(section) {
		group, version := splitAPIGroup(apiGroup)
		for _, kind := range section.Kinds {
			if isLiteralName(apiGroup) && isLiteralName(kind) {
				kinds = append(kinds, schema.GroupVersionKind{Group: group, Version: version, Kind: kind})
			}
		}
	}
	return kinds
}

func matchesGlob(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}

func isValidGlob(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil
}

func isGlob(pattern string) bool { return strings.Contains(pattern, "*") }

// getLiteralPrefix returns the part of pattern before the first character that is special to matchesGlob.
func getLiteralPrefix(pattern string) string {
	if index := strings.IndexAny(pattern, `*?[\`); index >= 0 {
		return pattern[:index]
	}
	return pattern
}

func isLiteralName(pattern string) bool { return getLiteralPrefix(pattern) == pattern }
