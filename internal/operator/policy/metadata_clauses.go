package policy

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A clause is the KeyRule for one key or key pattern in a section of enforce.metadata.
type clause struct {
	v1beta2.KeyRule
	section *v1beta2.MetadataRule
	field   *metadataField
	key     string
	// keyRegex is set by compileKeyPatterns if key is a pattern.
	keyRegex *regexp.Regexp
	path     *field.Path
}

// iterateClauses yields the clauses of r in a deterministic order.
func (r *rule) iterateClauses() iter.Seq[clause] {
	return func(yield func(clause) bool) {
		for i := range r.Metadata {
			section := &r.Metadata[i]
			for _, f := range metadataFields {
				keyRules := f.keyRules(section)
				for _, key := range slices.Sorted(maps.Keys(keyRules)) {
					keyPath := r.enforcePath("metadata").Index(i).Child(f.name).Key(key)
					if !yield(clause{KeyRule: keyRules[key], section: section, field: f, key: key, path: keyPath}) {
						return
					}
				}
			}
		}
	}
}

func (r *rule) hasClausesForKind(kind schema.GroupVersionKind) bool {
	return slices.ContainsFunc(r.Metadata, func(section v1beta2.MetadataRule) bool { return matchesKind(&section, kind) })
}

func (r *rule) listClausesForKind(kind schema.GroupVersionKind) []clause {
	if !r.hasClausesForKind(kind) {
		return nil
	}
	var clauses []clause
	for c := range r.iterateClauses() {
		if matchesKind(c.section, kind) {
			clauses = append(clauses, c)
		}
	}
	return clauses
}

// isKeyPattern reports whether key has a regex metacharacter other than the dot, which most literal keys contain.
func isKeyPattern(key string) bool { return strings.ContainsAny(key, `*+?()[]{}|^$\`) }

// buildKeyRegex anchors pattern and expands a bare * to .*.
func buildKeyRegex(pattern string) string {
	var expression strings.Builder
	for i, c := range pattern {
		if c == '*' && (i == 0 || !strings.ContainsRune(`.\`, rune(pattern[i-1]))) {
			expression.WriteByte('.')
		}
		expression.WriteRune(c)
	}
	return "^(?:" + expression.String() + ")$"
}

// compileKeyPatterns sets keyRegex in each of clauses whose key is a pattern.
func compileKeyPatterns(v *view.View, clauses []clause) error {
	for i, c := range clauses {
		if !isKeyPattern(c.key) {
			continue
		}
		regex, err := v.CompileRegex(buildKeyRegex(c.key))
		if err != nil {
			return fmt.Errorf("%s: %w", c.path, err)
		}
		clauses[i].keyRegex = regex
	}
	return nil
}

func (c clause) setsValue() bool { return c.Default != nil || c.Managed != nil }

// matchesAnyValue reports whether c has no values in a deny or audit rule. A clause that sets the key is the exception: deny is the
// default action, so it would deny the value that it has set.
func (c clause) matchesAnyValue(r *rule) bool {
	return len(c.Values) == 0 && !r.isAllow() && !c.setsValue()
}

// listMatchers returns the matchers of c in r.
func (c clause) listMatchers(r *rule) []v1beta2.Matcher {
	if c.matchesAnyValue(r) {
		return []v1beta2.Matcher{{Exp: ".*"}}
	}
	return c.Values
}

func (c clause) matchesKey(key string) bool {
	if c.keyRegex == nil {
		return c.key == key
	}
	return c.keyRegex.MatchString(key)
}
