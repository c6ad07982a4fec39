package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/celenv"
	"github.com/capstan-gitops/capstan/internal/operator/template"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// A rule is a compiled entry of spec.rules.
type rule struct {
	// Enforcement is body.Enforce, or an empty value if that is nil.
	*v1beta2.Enforcement
	body  v1beta2.RuleBody
	index int
	path  *field.Path
	// templates is empty after the rule is rendered for a namespace.
	templates templates
	// programs has the compiled form of each condition that is not a template, by its expression.
	programs map[string]*celenv.Predicate
	// readsStatus is set if a template may read the Tenant's status.
	readsStatus bool
	// err is a validation or render error or, in the copy for one request, a conditionError.
	// Such a rule denies every value that it would have evaluated.
	err error
}

// newRule returns the rule for body, which is at index in the list at listPath.
func newRule(listPath *field.Path, index int, body v1beta2.RuleBody) *rule {
	return &rule{Enforcement: cmp.Or(body.Enforce, &v1beta2.Enforcement{}), body: body, index: index, path: listPath.Index(index)}
}

// listUncompiledRules returns the rules of spec as they are written, for checks that need no namespace.
func listUncompiledRules(spec *v1beta2.TenantSpec) []*rule {
	rules := make([]*rule, len(spec.Rules))
	for i := range spec.Rules {
		rules[i] = newRule(rulesPath, i, spec.Rules[i].RuleBody)
	}
	return rules
}

func (r *rule) isAllow() bool  { return r.Action == v1beta2.ActionAllow }
func (r *rule) isAudit() bool  { return r.Action == v1beta2.ActionAudit }
func (r *rule) String() string { return r.path.String() }

func (r *rule) enforcePath(names ...string) *field.Path { return r.path.Child("enforce", names...) }

func (r *rule) mutatePath(index int) *field.Path { return r.path.Child("mutate").Index(index) }

// dependsOnRequest reports whether r applies to only some requests.
func (r *rule) dependsOnRequest() bool { return len(r.body.Audience) > 0 || r.hasConditions() }

func (r *rule) formatError() string {
	if r.hasConditionError() {
		return r.err.Error()
	}
	return fmt.Sprintf("%s is invalid or failed to render: %v", r, r.err)
}

// hasPolicy reports whether body sets any field other than audience and quota, which package quota implements.
func hasPolicy(body v1beta2.RuleBody) bool {
	body.Audience = nil
	body.Quota = nil
	return !reflect.ValueOf(body).IsZero()
}

// A Ruleset is the rules that select one namespace, rendered for it, in order.
type Ruleset []*rule

// filterRules returns the rules that satisfy predicate. If all do, it returns rules itself, so callers must not modify the result.
func filterRules(rules []*rule, predicate func(*rule) bool) []*rule {
	isExcluded := func(r *rule) bool { return !predicate(r) }
	if !slices.ContainsFunc(rules, isExcluded) {
		return rules
	}
	return slices.DeleteFunc(slices.Clone(rules), isExcluded)
}

// Err joins the errors of the rules that are invalid or failed to render.
func (rules Ruleset) Err() error {
	var errs []error
	for _, r := range rules {
		if r.err != nil {
			errs = append(errs, r.err)
		}
	}
	return errors.Join(errs...)
}

// DependsOnCaller reports whether a rule has an audience, or a condition that reads the request.
func (rules Ruleset) DependsOnCaller() bool {
	return slices.ContainsFunc(rules, func(r *rule) bool { return len(r.body.Audience) > 0 || r.readsRequest() })
}

func (rules Ruleset) hasTemplates() bool {
	return slices.ContainsFunc(rules, func(r *rule) bool { return len(r.templates) > 0 })
}

func (rules Ruleset) readsStatus() bool {
	return slices.ContainsFunc(rules, func(r *rule) bool { return r.readsStatus })
}

type generationKey struct {
	tenant     types.UID
	generation int64
}

// compileRules validates the rules of t and parses their templates, once for each generation.
func compileRules(v *view.View, t *v1beta2.Tenant) Ruleset {
	if len(t.Spec.Rules) == 0 {
		return nil
	}
	return view.Memoize(v, generationKey{t.UID, t.Generation}, func() Ruleset {
		var rules Ruleset
		for i := range t.Spec.Rules {
			if hasPolicy(t.Spec.Rules[i].RuleBody) {
				rules = append(rules, compileRule(i, &t.Spec.Rules[i]))
			}
		}
		return rules
	})
}

func compileRule(index int, spec *v1beta2.Rule) *rule {
	r := newRule(rulesPath, index, spec.RuleBody)
	r.templates, _ = parseTemplates(r) // validateRule reports the parse errors.
	r.programs = compilePrograms(r)
	for _, parsed := range r.templates {
		r.readsStatus = r.readsStatus || parsed.MayReadStatus()
	}

	var v validator
	v.add(admission.ValidateSelector(r.path.Child("namespaceSelector"), spec.NamespaceSelector)...)
	v.validateRule(r)
	r.err = admission.ToError(v.findings)
	return r
}

// selectRules returns the unrendered rules that select ns. An invalid selector selects every namespace.
func selectRules(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace) Ruleset {
	var rules Ruleset
	for _, r := range compileRules(v, t) {
		selector := t.Spec.Rules[r.index].NamespaceSelector
		isSelectorInvalid := r.err != nil && len(admission.ValidateSelector(nil, selector)) > 0
		if isSelectorInvalid || view.MatchesSelector(selector, ns.Labels) {
			rules = append(rules, r)
		}
	}
	return rules
}

type renderKey struct {
	generationKey
	// tenantVersion identifies the parts of the Tenant outside its spec that the templates can read.
	tenantVersion               string
	namespace, namespaceVersion string
}

// GetRuleset returns the rules of t for ns, from a cache. ns must be unmodified since it was stored.
func GetRuleset(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace) Ruleset {
	rules := selectRules(v, t, ns)
	if !rules.hasTemplates() || t.ResourceVersion == "" || ns.ResourceVersion == "" {
		return rules.render(t, ns)
	}

	key := renderKey{generationKey{t.UID, t.Generation}, t.ResourceVersion, ns.Name, ns.ResourceVersion}
	if !rules.readsStatus() {
		key.tenantVersion = hashTemplateInputs(v, t)
	}
	cached := view.Memoize(v, key, func() Ruleset { return rules.render(t, ns) })
	if errors.Is(cached.Err(), template.ErrTimeout) {
		return rules.render(t, ns)
	}
	return cached
}

type tenantVersionKey struct {
	tenant          types.UID
	resourceVersion string
}

// hashTemplateInputs returns a digest of the metadata and the trimmed status of t, which most status writes do not change.
func hashTemplateInputs(v *view.View, t *v1beta2.Tenant) string {
	return view.Memoize(v, tenantVersionKey{t.UID, t.ResourceVersion}, func() string {
		inputs := trimStatus(t)
		inputs.Spec = v1beta2.TenantSpec{}
		inputs.ResourceVersion = ""
		inputs.ManagedFields = nil
		encoded, err := json.Marshal(inputs)
		if err != nil {
			return t.ResourceVersion
		}
		return fmt.Sprintf("%x", sha256.Sum256(encoded))
	})
}

// renderRuleset is GetRuleset without the cache, for a state of ns that is not stored.
func renderRuleset(v *view.View, t *v1beta2.Tenant, ns *corev1.Namespace) Ruleset {
	return selectRules(v, t, ns).render(t, ns)
}

// NeedsRerender reports whether the update from old to t, outside the spec, can change the rendered rules.
func NeedsRerender(v *view.View, old, t *v1beta2.Tenant) bool {
	rules := compileRules(v, t)
	if !rules.hasTemplates() {
		return false
	}
	return !maps.Equal(old.Labels, t.Labels) ||
		!equality.Semantic.DeepEqual(old.Status.Owners, t.Status.Owners) ||
		rules.readsStatus() && !slices.Equal(old.Status.Namespaces, t.Status.Namespaces)
}
