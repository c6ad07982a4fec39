package simulator

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/podcontroller"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/replication"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// listCopies returns the keys of the copies of each replication, by the replication's key.
func (c *Cluster) listCopies() map[Key][]Key {
	keysByTag := map[string]Key{}
	for _, r := range replication.List(c.View) {
		keysByTag[r.ID.Tag()] = NewKey(r.ID.Kind(), r.ID.Namespace, r.ID.Name)
	}
	copies := map[Key][]Key{}
	for key, obj := range c.replications.Objects {
		for _, tag := range replication.NewLive(obj.GroupVersionKind(), obj).Tags() {
			if owner, found := keysByTag[tag]; found {
				copies[owner] = append(copies[owner], key)
			}
		}
	}
	for _, keys := range copies {
		slices.SortFunc(keys, Key.Compare)
	}
	return copies
}

// ListMissingPermissions returns a message for each replication whose account RBAC does not allow to read its sources, to write its
// copies or to watch its triggers. assumeDefaults is for a cluster whose RBAC objects were not read.
func (c *Cluster) ListMissingPermissions(assumeDefaults bool) map[Key]string {
	replications := replication.List(c.View)
	if len(replications) == 0 {
		return nil
	}
	a := c.newAuthorizer(assumeDefaults)
	copies := c.listCopies()
	messages := map[Key]string{}
	for _, r := range replications {
		account, err := r.ResolveServiceAccount(c.View)
		isOperator := account == replication.GetOperatorServiceAccount(c.View)
		accountKey := NewKey(view.ServiceAccounts, account.Namespace, account.Name)
		// The bindings of an undeclared account are undeclared too.
		if err != nil || r.IsPaused() || !isOperator && !c.Has(accountKey) && c.mayExist(accountKey) {
			continue
		}
		key := NewKey(r.ID.Kind(), r.ID.Namespace, r.ID.Name)
		caller := identity.Caller{UserInfo: podcontroller.NewServiceAccountUser(account.Namespace, account.Name)}
		missing := strings.Join(c.listMissingAccess(a, caller, r, copies[key]), "; ")
		switch {
		case missing == "":
		case isOperator:
			messages[key] = fmt.Sprintf("the operator's roles do not let it %s: "+
				"grant that in a ClusterRole labelled capstan.dev/aggregate-to-operator=true, or set spec.serviceAccount", missing)
		default:
			messages[key] = fmt.Sprintf("no role lets ServiceAccount %s/%s %s: bind it to one that does", account.Namespace, account.Name, missing)
		}
	}
	return messages
}

// listMissingAccess returns phrases such as "list secrets in solar-dev", for the first namespace of each resource.
func (c *Cluster) listMissingAccess(a *authorizer, caller identity.Caller, r *replication.Replication, copies []Key) []string {
	var phrases []string
	reported := sets.New[string]()
	check := func(action string, resource schema.GroupResource, key Key, verbs ...string) {
		phrase := action + " " + resource.String()
		if reported.Has(phrase) {
			return
		}
		rules, isComplete := a.listRules(caller, key.Namespace)
		needed := rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}}
		if key.Name != "" {
			needed.ResourceNames = []string{key.Name}
		}
		if isCovered, _ := rbacvalidation.Covers(rules, []rbacv1.PolicyRule{needed}); isCovered || !isComplete {
			return
		}
		reported.Insert(phrase)
		if key.Namespace != "" {
			phrase += " in " + key.Namespace
		}
		phrases = append(phrases, phrase)
	}

	if result := c.replications.Results[r.ID]; result != nil {
		for _, query := range result.Queries {
			verb := "list"
			if query.Name != "" {
				verb = "get"
			}
			check(verb, c.getResource(query.Kind.GroupKind()), objectkey.New(query.Kind.GroupKind(), query.Namespace, query.Name), verb)
		}
	}
	for _, key := range copies {
		check("create and patch", c.getResource(key.GroupKind()), key, "create", "patch")
	}
	for _, trigger := range r.Spec.Triggers {
		// With several groups, the resource that the cluster serves is unknown.
		if len(trigger.APIGroups) != 1 {
			continue
		}
		for _, resource := range replication.ListTriggerResources(trigger) {
			check("list and watch", resource.GroupResource(), Key{Namespace: r.ID.Namespace}, "list", "watch")
		}
	}
	return phrases
}
