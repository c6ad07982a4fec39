package policy

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/identity"
	"github.com/capstan-gitops/capstan/internal/operator/tenant"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// nodeMetadataFamily enforces spec.nodeMetadata of the CapsuleConfiguration.
var nodeMetadataFamily = &family{
	admissionRules: admission.Table{
		admission.NewValidatingRule("node-metadata", validateNode, nodeUpdateMatch).WithDynamicMatches(buildNodeMatches, view.Configurations),
	},
}

var nodeUpdateMatch = admission.Match{
	Resources:  []string{"nodes", "nodes/status"},
	Operations: admission.Update,
	Scope:      admission.ClusterScoped,
	Callers:    admission.UnprivilegedCallers,
}

// buildNodeMatches matches only the updates that change a forbidden key, so that no other write to a Node depends on the operator.
func buildNodeMatches(v *view.View) []admission.Match {
	var conditions []admission.Expr
	for _, f := range metadataFields {
		list := f.denyList(v.Configuration().Spec.NodeMetadata)
		isDenied := admission.In("k", list.Denied...)
		if _, err := v.CompileRegex(list.DeniedRegex); err != nil {
			isDenied = admission.Always
		} else if list.DeniedRegex != "" {
			isDenied = admission.Or(isDenied, fmt.Sprintf("k.matches(%q)", list.DeniedRegex))
		}
		if isDenied == admission.Never {
			continue
		}

		current := fmt.Sprintf("object.metadata.?%s.orValue({})", f.name)
		previous := fmt.Sprintf("oldObject.metadata.?%s.orValue({})", f.name)
		for _, pairs := range []string{current, previous} {
			conditions = append(conditions, fmt.Sprintf("%s.exists(k, %s && %s[?k] != %s[?k])", pairs, isDenied, current, previous))
		}
	}
	if len(conditions) == 0 {
		return nil
	}
	match := nodeUpdateMatch
	match.When = admission.Or(conditions...)
	return []admission.Match{match}
}

func validateNode(request *admission.Request, node, old *metav1.PartialObjectMetadata) []admission.Finding {
	if request.Caller.Class != identity.CapsuleUser {
		return nil
	}
	var findings []admission.Finding
	for _, f := range metadataFields {
		list := f.denyList(request.View.Configuration().Spec.NodeMetadata)
		for _, key := range f.listChangedKeys(&node.ObjectMeta, &old.ObjectMeta) {
			if request.View.IsKeyDenied(list, key) {
				denial := admission.Deny(f.path.Key(key), "Capsule users may not add, change or remove this %s on %s (%s)",
					f.singularName, request.Describe(), tenant.FormatDenyList(list))
				findings = append(findings, denial.WithEvent(f.reason))
			}
		}
	}
	return findings
}
