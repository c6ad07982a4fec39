package migrate

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// managedByResources is a value of v1beta2.LabelManagedBy that Capsule 0.16 reserves, and that no current release sets.
const managedByResources = "resources"

// A preflight is the input of the check step, apart from the CRDs.
type preflight struct {
	*state
	configurations, globalReplications, namespaces []object
	// gitOpsOwners are the existing objects that listGitOpsOwnerKeys names.
	gitOpsOwners []object
	// reserved are the objects that are labelled managedByResources.
	reserved []object
	// hasProxy is true if Capsule Proxy's CRDs are installed.
	hasProxy bool
}

// listErrors returns the findings that stop a takeover.
func (p *preflight) listErrors() []string {
	var messages []string
	if len(p.configurations) != 1 {
		messages = append(messages, fmt.Sprintf("the cluster has %d CapsuleConfigurations, and Capstan reads one: keep only Capsule's",
			len(p.configurations)))
	}
	if !p.isStarted() && len(p.webhookConfigurations) == 0 {
		messages = append(messages, "no webhook configuration of Capsule 0.14 or later is registered: upgrade or repair Capsule first")
	}
	for _, owner := range p.gitOpsOwners {
		messages = append(messages, describeObject(owner)+" manages Capsule, and would undo the takeover: delete it without its resources")
	}
	for _, replication := range p.globalReplications {
		if p.getServiceAccount(replication) == p.release.namespace+"/"+p.release.serviceAccount {
			messages = append(messages, describeObject(replication)+" runs as Capsule's ServiceAccount, which is deleted: name another")
		}
	}
	for _, namespace := range p.namespaces {
		owner := getOwningTenant(namespace)
		label := namespace.GetLabels()[v1beta2.LabelTenant]
		if owner != label && namespace.GetDeletionTimestamp() == nil {
			messages = append(messages, fmt.Sprintf("%s would move from the tenant %q of its owner reference to %q: correct its label %s",
				describeObject(namespace), owner, label, v1beta2.LabelTenant))
		}
	}
	return messages
}

// listWarnings returns the findings that lose nothing, but that need a change before or after the takeover.
func (p *preflight) listWarnings() []string {
	var messages []string
	for _, configuration := range p.configurations {
		if name := configuration.GetName(); name != view.DefaultSettings().Configuration {
			messages = append(messages, fmt.Sprintf("%s is not the default: give the operator --configuration-name=%s",
				describeObject(configuration), name))
		}
	}
	if p.hasProxy {
		messages = append(messages, "Capsule Proxy is installed: give the operator --namespace-owner-references")
	}
	for _, replication := range p.globalReplications {
		if p.getServiceAccount(replication) == "" {
			messages = append(messages, describeObject(replication)+
				" will run as Capstan's operator, which is not cluster-admin: set spec.serviceAccount if it needs more permissions")
		}
	}
	for _, status := range p.statuses {
		if !status.isReady() {
			messages = append(messages, status.describeNotReady())
		}
	}
	for _, o := range p.reserved {
		messages = append(messages, fmt.Sprintf("%s is labelled %s=%s, which protects it from its tenant in Capsule 0.16 but not in Capstan",
			describeObject(o), v1beta2.LabelManagedBy, managedByResources))
	}
	return messages
}

// getServiceAccount returns the namespace/name of the account that a GlobalTenantResource impersonates, or "".
func (p *preflight) getServiceAccount(replication object) string {
	if account, _, _ := unstructured.NestedStringMap(replication.Object, "spec", "serviceAccount"); account["name"] != "" {
		return account["namespace"] + "/" + account["name"]
	}
	for _, configuration := range p.configurations {
		name, _, _ := unstructured.NestedString(configuration.Object, "spec", "impersonation", "globalDefaultServiceAccount")
		namespace, _, _ := unstructured.NestedString(configuration.Object, "spec", "impersonation", "globalDefaultServiceAccountNamespace")
		if name != "" {
			return namespace + "/" + name
		}
	}
	return ""
}

// getOwningTenant returns the tenant of namespace as Capsule determines it, or "". Capstan uses the label instead.
func getOwningTenant(namespace object) string {
	references := namespace.GetOwnerReferences()
	index := slices.IndexFunc(references, func(reference metav1.OwnerReference) bool {
		return reference.Kind == "Tenant" && strings.HasPrefix(reference.APIVersion, currentGroupVersion.Group+"/")
	})
	if index < 0 {
		return ""
	}
	return references[index].Name
}

// listGitOpsOwnerKeys returns the Argo CD and Flux objects that the tracking metadata of workloads names. They may not exist any more.
func listGitOpsOwnerKeys(workloads []object) []objectkey.Key {
	if len(workloads) == 0 {
		return nil
	}
	workload := workloads[0] // All are in one release.
	var keys []objectkey.Key
	if id := workload.GetAnnotations()[tracking.AnnotationArgoCDTrackingID]; id != "" {
		application, _, _ := strings.Cut(id, ":")
		namespace, name, hasNamespace := strings.Cut(application, "_")
		if !hasNamespace {
			namespace, name = "", application
		}
		keys = append(keys, objectkey.New(schema.GroupKind{Group: "argoproj.io", Kind: "Application"}, namespace, name))
	}
	labels := workload.GetLabels()
	for _, kind := range []schema.GroupKind{
		{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"},
		{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"},
	} {
		if name := labels[kind.Group+"/name"]; name != "" {
			keys = append(keys, objectkey.New(kind, labels[kind.Group+"/namespace"], name))
		}
	}
	return keys
}
