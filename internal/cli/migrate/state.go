package migrate

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// operatorName is the name of the operator's Deployment and of its ServiceAccount.
	operatorName = "capstan"
	// quantityLedgersName is the CRD of Capsule's quota reservations, which only its webhooks use.
	quantityLedgersName = "quantityledgers.capsule.clastix.io"

	labelChart = "helm.sh/chart"
)

// These patterns exclude Capsule Proxy, which may be in the same release.
var (
	capsuleChartPattern   = regexp.MustCompile(`^capsule-v?\d`)
	capsuleWebhookPattern = regexp.MustCompile(`\.(mutating|validating)\.projectcapsule\.dev$`)
)

var (
	definitionKind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
	deploymentKind = appsv1.SchemeGroupVersion.WithKind("Deployment")
	namespaceKind  = corev1.SchemeGroupVersion.WithKind("Namespace")
	secretKind     = corev1.SchemeGroupVersion.WithKind("Secret")
	bindingKind    = rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding")

	workloadKinds  = []schema.GroupVersionKind{deploymentKind, appsv1.SchemeGroupVersion.WithKind("DaemonSet")}
	auxiliaryKinds = []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Service"),
		policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"),
		rbacv1.SchemeGroupVersion.WithKind("RoleBinding"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"),
	}
	webhookConfigurationKinds = []schema.GroupVersionKind{
		registrationv1.SchemeGroupVersion.WithKind("MutatingWebhookConfiguration"),
		registrationv1.SchemeGroupVersion.WithKind("ValidatingWebhookConfiguration"),
	}
)

// state is what the steps are planned from.
type state struct {
	release release
	// backupPath is empty until a takeover has started. The fence records it, and is deleted last.
	backupPath string
	// operatorUser is the user name of the operator's ServiceAccount.
	operatorUser string

	// The objects of the release. bindings are ClusterRoleBindings, and helmRecords are the Secrets of its revisions.
	workloads, auxiliaries, bindings, helmRecords []object
	webhookConfigurations, quantityLedgers        []object
	// unfencedPermissions describes the permissions of Capsule's ServiceAccount that the fence must remove.
	unfencedPermissions []string

	definitions         []*installedDefinition
	statuses            []objectStatus
	hasManifests        bool
	isOperatorInstalled bool
}

func (s *state) isStarted() bool { return s.backupPath != "" }

func (s *state) isCapsulePresent() bool {
	return len(s.workloads) > 0 || len(s.webhookConfigurations) > 0
}

func (s *state) needsFence() bool {
	return !s.isStarted() || len(s.bindings) > 0 || s.isCapsulePresent() && len(s.unfencedPermissions) > 0
}

func (s *state) needsExemption() bool {
	return slices.ContainsFunc(s.webhookConfigurations, func(o object) bool { return len(listExemptions(o, s.operatorUser)) > 0 })
}

func (s *state) needsWait() bool {
	return s.isCapsulePresent() && (!s.isOperatorInstalled || len(listPendingCauses(s.definitions, s.statuses, false)) > 0)
}

// listReleaseObjects returns the objects of the release in the order of their deletion. Helm's records are first, so that after an
// interruption `helm uninstall` finds no release, and cannot delete the CRDs.
func (s *state) listReleaseObjects() []object {
	return slices.Concat(s.helmRecords, s.workloads, s.auxiliaries, s.quantityLedgers)
}

func observeState(ctx context.Context, c client.Client, options Options) (*state, error) {
	s := &state{
		release:      release{namespace: options.CapsuleNamespace},
		operatorUser: serviceaccount.MakeUsername(options.OperatorNamespace, operatorName),
		hasManifests: options.Manifests != nil,
	}
	if err := s.observeRelease(ctx, c); err != nil {
		return nil, err
	}
	var err error
	s.webhookConfigurations, err = listWebhookConfigurations(ctx, c)
	if err != nil {
		return nil, err
	}
	s.definitions, s.statuses, err = observeStatuses(ctx, c)
	if err != nil {
		return nil, err
	}
	s.quantityLedgers, err = listByName(ctx, c, definitionKind, "", quantityLedgersName)
	if err != nil {
		return nil, err
	}
	operators, err := listByName(ctx, c, deploymentKind, options.OperatorNamespace, operatorName)
	s.isOperatorInstalled = len(operators) > 0
	return s, err
}

func listWebhookConfigurations(ctx context.Context, c client.Client) ([]object, error) {
	return listObjects(ctx, c, webhookConfigurationKinds, isCapsuleWebhookConfiguration)
}

func isCapsuleWebhookConfiguration(configuration object) bool {
	return slices.ContainsFunc(listItems(configuration.Object, "webhooks"), func(webhook map[string]any) bool {
		return capsuleWebhookPattern.MatchString(fmt.Sprint(webhook["name"]))
	})
}
