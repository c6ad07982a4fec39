package application

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// declaration is an object that the traversal follows, and where it was found.
type declaration struct {
	object    manifest.Object
	namespace string
	host      Cluster
	parent    *Application
	generator *Generator
	// applications has the Application that object is, or those that it generates.
	applications []*Application
}

type declarationKey struct {
	host hostKey
	objectkey.Key
}

func (d *declaration) getKey() declarationKey {
	key := objectkey.FromObject(d.object.Unstructured)
	key.Namespace = d.namespace
	return declarationKey{d.host.getHostKey(), key}
}

func (d *declaration) describe() string {
	switch {
	case d.generator == nil:
		return fmt.Sprintf("the Application at %s", d.object.Position)
	case len(d.generator.Files) > 0:
		return fmt.Sprintf("the Application %q of %s", d.object.GetName(), strings.Join(d.generator.Files, " and "))
	}
	return fmt.Sprintf("the Application %q", d.object.GetName())
}

// addDeclaration reports whether d is the first declaration of its object, which the caller must then follow.
func (t *traversal) addDeclaration(d *declaration) bool {
	key := d.getKey()
	first := t.declarations[key]
	if first == nil {
		if replacement, found := t.assumed.replacements[key]; found && d.parent == nil && d.generator == nil {
			d.object = replacement
		}
		t.declarations[key] = d
		return true
	}

	// An ApplicationSet may take over a root Application, which is applied only once.
	if first.generator != nil || d.generator != nil && first.parent != nil {
		other := first.describe()
		if first.generator != nil {
			other += fmt.Sprintf(", which the ApplicationSet %s generates", first.generator.ApplicationSet.GetName())
		}
		t.addError(d, fmt.Errorf("it has the same name as %s: make the names distinct", other))
		return false
	}
	// Two manifests of one object are reported when they are applied, like those of any other kind.
	if d.parent != nil {
		t.linkDeclaration(first, d)
	}
	return false
}

// linkDeclaration handles d, a later declaration that an Application renders. If first is a root object, that Application becomes
// its parent, and the spec of d replaces its own in the next traversal. It reports a cycle if first is an ancestor of d.
func (t *traversal) linkDeclaration(first, d *declaration) {
	_, isReplaced := t.observed.replacements[d.getKey()]
	if first.parent == nil && !isReplaced && !reflect.DeepEqual(first.object.Object["spec"], d.object.Object["spec"]) {
		t.observed.replacements[d.getKey()] = d.object
	}
	for ancestor := d.parent; ancestor != nil; ancestor = ancestor.Parent {
		if !slices.Contains(first.applications, ancestor) {
			continue
		}
		if ancestor != d.parent { // An Application that manages itself is normal.
			t.addError(d, fmt.Errorf("the Applications form a cycle, so each waits for the other's deletion: %s -> %s",
				formatAncestry(d.parent, ancestor), ancestor.Name))
		}
		return
	}
	if first.parent == nil {
		first.parent = d.parent
		for _, app := range first.applications {
			app.Parent = d.parent
		}
	}
}

// formatAncestry returns the names of the Applications from ancestor, or else from the root, down to app.
func formatAncestry(app, ancestor *Application) string {
	if app == ancestor || app.Parent == nil {
		return app.Name
	}
	return formatAncestry(app.Parent, ancestor) + " -> " + app.Name
}
