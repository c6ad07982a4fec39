// Package tracking lists the labels, annotations and field managers by which deployment tools track their objects:
// Capstan's sync, Argo CD, Helm, Flux and kubectl. Its predicates take the key of a label or of an annotation.
package tracking

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capstan-gitops/capstan/api/v1beta2"
)

// Field managers.
const (
	// SyncManagerPrefix starts the field manager of every sync.
	SyncManagerPrefix = "capstan-sync/"
	// ArgoCDManager is the field manager of Argo CD's application controller.
	ArgoCDManager = "argocd-controller"
)

// Tracking keys of other tools. Those of the sync are in v1beta2.
const (
	// LabelInstance is Argo CD's default tracking label. Helm charts and users also set it.
	LabelInstance = "app.kubernetes.io/instance"
	// AnnotationArgoCDTrackingID names the Application and the annotated object.
	AnnotationArgoCDTrackingID = "argocd.argoproj.io/tracking-id"

	labelManagedBy                 = "app.kubernetes.io/managed-by"
	labelApplySet                  = "applyset.kubernetes.io/part-of"
	labelArgoCDInstance            = "argocd.argoproj.io/instance"
	annotationArgoCDInstallationID = "argocd.argoproj.io/installation-id"
	annotationHelmResourcePolicy   = "helm.sh/resource-policy"
)

var (
	// SyncAnnotations are the annotations that a sync adds to an object.
	SyncAnnotations = []string{v1beta2.AnnotationTrackingID, v1beta2.AnnotationDigest, v1beta2.AnnotationDeclaredFields}
	// ArgoCDInstanceLabels are the usual values of Argo CD's application.instanceLabelKey.
	ArgoCDInstanceLabels = []string{labelArgoCDInstance, LabelInstance}

	argoCDKeys = []string{annotationArgoCDInstallationID, labelArgoCDInstance, AnnotationArgoCDTrackingID}
	// commonPrefixes are those of Helm, Flux and kubectl's client-side apply, and the recommended labels that tools track by.
	commonPrefixes = []string{
		LabelInstance, labelManagedBy, corev1.LastAppliedConfigAnnotation,
		"meta.helm.sh/", "helm.toolkit.fluxcd.io/", "kustomize.toolkit.fluxcd.io/",
	}
)

// IsSyncKey reports whether key is the label or one of the annotations that a sync adds.
func IsSyncKey(key string) bool {
	return key == v1beta2.LabelSync || slices.Contains(SyncAnnotations, key)
}

// IsInjectedKey reports whether a sync or Argo CD, with its default settings, adds key to the manifests that it applies.
func IsInjectedKey(key string) bool {
	return IsSyncKey(key) || key == LabelInstance || key == AnnotationArgoCDTrackingID || key == corev1.LastAppliedConfigAnnotation
}

// IsOwnershipKey reports whether key makes a sync, Argo CD or kubectl prune an object that is not in its manifests.
// A copy of an object must not inherit such a key. LabelInstance is excluded, because users also set it.
func IsOwnershipKey(key string) bool {
	return IsSyncKey(key) || slices.Contains(argoCDKeys, key) || key == labelApplySet || key == corev1.LastAppliedConfigAnnotation
}

// IsThirdPartyKey reports whether Argo CD, Helm, Flux or kubectl uses key to track an object or to protect it from deletion.
func IsThirdPartyKey(key string) bool {
	return hasAnyPrefix(key, commonPrefixes...) || hasAnyPrefix(key, argoCDKeys...) || hasAnyPrefix(key, annotationHelmResourcePolicy)
}

// HasToolPrefix reports whether key has the prefix of a deployment tool, Capstan included.
// It also matches settings that users write, such as Argo CD's sync options.
func HasToolPrefix(key string) bool {
	return hasAnyPrefix(key, commonPrefixes...) || hasAnyPrefix(key, "applyset.kubernetes.io/", "argocd.argoproj.io/", "capstan.dev/")
}

// IsGitOpsManager reports whether manager is the field manager of a sync or of Argo CD.
func IsGitOpsManager(manager string) bool {
	return hasAnyPrefix(manager, SyncManagerPrefix, ArgoCDManager)
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
