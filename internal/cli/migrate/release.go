package migrate

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// A release identifies Capsule's installation.
type release struct{ namespace, name, serviceAccount string }

func (r release) includes(o object) bool {
	return isFromCapsuleChart(o) && o.GetLabels()[tracking.LabelInstance] == r.name
}

// isBoundBy reports whether binding is one of the release's, and has its ServiceAccount as a subject.
func (r release) isBoundBy(binding object) bool {
	return r.includes(binding) && slices.ContainsFunc(listItems(binding.Object, "subjects"), func(subject map[string]any) bool {
		return subject["namespace"] == r.namespace && subject["name"] == r.serviceAccount
	})
}

func isFromCapsuleChart(o object) bool {
	return capsuleChartPattern.MatchString(o.GetLabels()[labelChart])
}

// observeRelease identifies the release by the fence or, before there is one, by its workloads. It then lists its objects.
func (s *state) observeRelease(ctx context.Context, c client.Client) error {
	var fence rbacv1.ClusterRoleBinding
	if err := c.Get(ctx, client.ObjectKey{Name: fenceName}, &fence); client.IgnoreNotFound(err) != nil {
		return err
	}
	if path := fence.Annotations[v1beta2.AnnotationMigrationBackup]; path != "" && len(fence.Subjects) > 0 {
		s.backupPath = path
		s.release = release{fence.Subjects[0].Namespace, fence.Annotations[v1beta2.AnnotationMigrationRelease], fence.Subjects[0].Name}
	}
	inNamespace := client.InNamespace(s.release.namespace)
	var err error
	s.workloads, err = listObjects(ctx, c, workloadKinds, isFromCapsuleChart, inNamespace)
	if err != nil || !s.isStarted() && len(s.workloads) == 0 {
		return err
	}
	if len(s.workloads) > 0 {
		s.release, err = identifyRelease(s.workloads)
	}
	if err != nil {
		return err
	}

	s.auxiliaries, err = listObjects(ctx, c, auxiliaryKinds, s.release.includes, inNamespace)
	if err != nil {
		return err
	}
	s.bindings, err = listObjects(ctx, c, []schema.GroupVersionKind{bindingKind}, s.release.isBoundBy)
	if err != nil {
		return err
	}
	s.helmRecords, err = listObjects(ctx, c, []schema.GroupVersionKind{secretKind}, matchAll,
		inNamespace, client.MatchingLabels{"owner": "helm", "name": s.release.name})
	if err != nil {
		return err
	}
	s.unfencedPermissions, err = listUnfencedPermissions(ctx, c, s.release)
	return err
}

// identifyRelease returns the release of workloads, which must not be empty. Capsule 0.16 has two, with one ServiceAccount.
func identifyRelease(workloads []object) (release, error) {
	getRelease := func(workload object) release {
		account, _, _ := unstructured.NestedString(workload.Object, "spec", "template", "spec", "serviceAccountName")
		return release{workload.GetNamespace(), workload.GetLabels()[tracking.LabelInstance], account}
	}
	first := getRelease(workloads[0])
	if first.name == "" || first.serviceAccount == "" {
		return release{}, fmt.Errorf("%s lacks the label %s or a serviceAccountName", describeObject(workloads[0]), tracking.LabelInstance)
	}
	for _, workload := range workloads[1:] {
		if getRelease(workload) != first {
			return release{}, fmt.Errorf("%s and %s have different releases or ServiceAccounts, and only one Capsule can be taken over",
				describeObject(workloads[0]), describeObject(workload))
		}
	}
	return first, nil
}
