package quota

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// FuzzFieldSelector checks that = and != give opposite results, and that no error contains a value of the object.
func FuzzFieldSelector(f *testing.F) {
	f.Add(`.spec.ports[?(@.name=="a=b")].port != '80'`)
	f.Add(`.spec.ports[*].port`)
	f.Add(`.spec.ports[-1:0:2]['name','port']==`)
	f.Add(`..port=80 443`)
	f.Add(`.spec.nothing.*[0][?(@ > 1.5)]`)
	f.Add(`.data.password`)
	f.Add(`.data.password[?(@=="x")]`)
	const secret = "hunter2"
	object := map[string]any{
		"data": map[string]any{"password": secret},
		"spec": map[string]any{"nothing": nil, "ports": []any{map[string]any{"name": "a=b", "port": int64(80)}, nil, 0.5, []any{}}},
	}
	f.Fuzz(func(t *testing.T, term string) {
		_, err := matchesFieldSelector(term, object)
		if err != nil && strings.Contains(err.Error(), secret) && !strings.Contains(term, secret) {
			t.Errorf("the error quotes a value: %v", err)
		}
		path, operator, _ := splitFieldSelector(term)
		if _, err := sumPath(path, object); err != nil && strings.Contains(err.Error(), secret) && !strings.Contains(term, secret) {
			t.Errorf("the error quotes a value: %v", err)
		}
		if err != nil || operator == "" {
			return
		}
		equal, _ := matchesFieldSelector(path+" = 80", object)
		if unequal, _ := matchesFieldSelector(path+" != 80", object); equal == unequal {
			t.Errorf("%s = 80 and %[1]s != 80 are both %t", path, equal)
		}
	})
}

// FuzzExpression checks that a CEL source terminates, and yields an error or a quantity on which arithmetic is cheap.
func FuzzExpression(f *testing.F) {
	f.Add(`object.sizes.map(size, quantity(size))`)
	f.Add(`quantity(object.tiny)`)
	f.Add(`[quantity("1e999"), quantity("-1e-999").sub(9223372036854775807)]`)
	f.Add(`quantity(string(object.count) + "e" + string(object.count))`)
	object := map[string]any{"sizes": []any{"1Gi", "500m"}, "tiny": "1e-999999999", "count": int64(999999999)}
	f.Fuzz(func(t *testing.T, source string) {
		m := &measurement{view: view.New(view.DefaultSettings()), fields: object}
		if sum, err := m.sumExpression(source); err == nil && resourcequota.IsTextOutOfRange([]byte(sum.String())) {
			t.Errorf("%s is %s", source, &sum)
		}
	})
}

// FuzzCountAnnotation checks that an annotation is either denied, or limits a resource whose name is valid in a webhook configuration.
func FuzzCountAnnotation(f *testing.F) {
	f.Add("deployments.apps_v1", "3")
	f.Add("pods._v1", "-1")
	f.Add("*.*_v1_v2", "9223372036854775808")
	f.Fuzz(func(t *testing.T, name, value string) {
		tenant := &v1beta2.Tenant{Annotations: map[string]string{v1beta2.AnnotationPrefixCountLimit + "/" + name: value}}
		hard, evaluators := buildCountLimits(tenant)
		limit, isLimited := hard[corev1.ResourceName(name)]
		if limit.Sign() < 0 || !isLimited && len(ValidateTenant(tenant)) == 0 {
			t.Errorf("%s: %q has the limits %v and the findings %v", name, value, hard, ValidateTenant(tenant))
		}
		for _, evaluator := range evaluators {
			if resource := evaluator.Resource.Resource; len(validation.IsDNS1123Subdomain(resource)) > 0 {
				t.Errorf("%s limits the resource %q", name, resource)
			}
		}
	})
}
