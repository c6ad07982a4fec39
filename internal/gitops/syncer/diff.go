package syncer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/objectyaml"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// formatDiff returns the unified diff from before to after. Either may be nil.
func (r *dryRunner) formatDiff(key objectkey.Key, before, after *unstructured.Unstructured) string {
	formatLines := func(object *unstructured.Unstructured) []string {
		if object == nil {
			return nil
		}
		text, _ := objectyaml.Marshal(r.maskSecrets(extractContent(object), false)) // A value decoded from JSON always encodes.
		return slices.Collect(strings.Lines(string(text)))
	}
	text, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // Writing to a buffer cannot fail.
		A: formatLines(before), FromFile: "live/" + key.String(), B: formatLines(after), ToFile: "git/" + key.String(), Context: 3,
	})
	return text
}

// maskSecrets copies value with the data of each Secret in it masked, including those among the items of a
// TenantResource. Equal data get equal masks, so a change is still visible. If isSecretData is set, all of value is masked.
func (r *dryRunner) maskSecrets(value any, isSecretData bool) any {
	switch value := value.(type) {
	case map[string]any:
		masked := make(map[string]any, len(value))
		for name, field := range value {
			switch {
			case tracking.IsSyncKey(name), name == corev1.LastAppliedConfigAnnotation:
				// Omit tracking metadata: it is not part of the change, and some of it is derived from the data.
			default:
				isData := value["kind"] == "Secret" && (name == "data" || name == "stringData")
				maskedField := r.maskSecrets(field, isSecretData || isData)
				entries, isMap := maskedField.(map[string]any)
				isEmptyMetadata := isMap && len(entries) == 0 && (name == "labels" || name == "annotations")
				if !isEmptyMetadata {
					masked[name] = maskedField
				}
			}
		}
		return masked
	case []any:
		masked := make([]any, len(value))
		for i, item := range value {
			masked[i] = r.maskSecrets(item, isSecretData)
		}
		return masked
	}
	if isSecretData {
		return fmt.Sprintf("(hidden %.6s)", computeDigest([]any{r.salt, value}))
	}
	return value
}
