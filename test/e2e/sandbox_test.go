package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/test/harness"
)

func TestSandboxControlPlane(t *testing.T) {
	t.Parallel()
	c := harness.StartCluster(t, harness.Options{NoOperator: true})
	namespace := c.NewNamespace(t, nil)

	t.Run("reports a semantic version", func(t *testing.T) {
		info, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config).ServerVersion()
		harness.Must(t, err)
		if v, err := version.ParseSemantic(info.GitVersion); err != nil || v.Major() != 1 {
			t.Errorf("version %q: %v", info.GitVersion, err)
		}
	})

	t.Run("runs a Deployment and a Job", func(t *testing.T) { testSandboxWorkloads(t, c, namespace) })

	t.Run("starts and deletes a bound Pod, and ignores a manual Pod", func(t *testing.T) {
		history := harness.Watch[*corev1.Pod](t, c.Client, &corev1.PodList{}, client.MatchingFields{"metadata.name": "bound"})
		manual := harness.NewPod(namespace, "manual")
		bound := harness.NewPod(namespace, "bound")
		manual.Annotations = map[string]string{sandbox.AnnotationManualPod: "true"}
		bound.Spec.NodeName = "node"
		c.MustCreate(t, manual, bound)
		harness.WaitUntil(t, func() error {
			if err := c.Refresh(t, bound); err != nil || bound.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("phase %s: %w", bound.Status.Phase, err)
			}
			return nil
		})
		harness.Must(t, c.Delete(t.Context(), bound))
		c.WaitDeleted(t, bound)

		changes := history.ListChanges(t)
		if changes[0].Object.Status.Phase != corev1.PodPending || !changes[len(changes)-1].Deleted {
			t.Errorf("changes are %v, expected Pending first and a deletion last", changes)
		}
		harness.Must(t, c.Refresh(t, manual))
		if manual.Status.Phase != corev1.PodPending {
			t.Errorf("the manual Pod has phase %s, expected Pending", manual.Status.Phase)
		}
	})

	t.Run("rejects a second sandbox in the same directory", func(t *testing.T) {
		harness.Command{Program: "capstan-sandbox", Args: []string{"up", "--dir", string(c.Dir)}}.Run(t).AssertExit(t, 2, "another sandbox")
		_, err := os.Stat(c.Dir.Kubeconfig())
		harness.Must(t, err)
	})

	t.Run("preserves data and address across a crash and a restart", func(t *testing.T) {
		configMap := &corev1.ConfigMap{Namespace: namespace, Name: "persistent"}
		before := c.Config
		c.MustCreate(t, configMap)
		c.SendSignal(t, sandbox.Etcd, syscall.SIGKILL)
		harness.WaitUntil(t, func() error { return c.Refresh(t, configMap) })
		c.Restart(t, harness.Options{NoOperator: true})
		harness.Must(t, c.Refresh(t, configMap))
		if c.Config.Host != before.Host || c.Config.BearerToken != before.BearerToken {
			t.Errorf("the kubeconfig changed: %s was %s", c.Config.Host, before.Host)
		}
	})

	t.Run("child processes exit when the supervisor is killed", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("Pdeathsig is set only on Linux")
		}
		c.SendSignal(t, sandbox.Supervisor, syscall.SIGKILL)
		harness.WaitUntil(t, func() error {
			if err := c.List(t.Context(), &corev1.NamespaceList{}); !errors.Is(err, syscall.ECONNREFUSED) {
				return fmt.Errorf("the API server still accepts connections: %w", err)
			}
			return nil
		})
	})
}

func testSandboxWorkloads(t *testing.T, c *harness.Cluster, namespace string) {
	labels := map[string]string{"app": "web"}
	template := corev1.PodTemplateSpec{Labels: labels, Spec: harness.NewPod("", "").Spec}
	web := &appsv1.Deployment{ObjectMeta: harness.NewMeta(namespace, "web"), Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: template,
	}}
	job := &batchv1.Job{ObjectMeta: harness.NewMeta(namespace, "migrate")}
	job.Spec.Template.Spec = harness.NewPod("", "").Spec
	job.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	c.MustCreate(t, web, job)

	harness.WaitUntil(t, func() error {
		if err := errors.Join(c.Refresh(t, web), c.Refresh(t, job)); err != nil {
			return err
		}
		isJobComplete := slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Type == batchv1.JobComplete
		})
		if web.Status.AvailableReplicas != 2 || !isJobComplete {
			return fmt.Errorf("the Deployment has %+v and the Job %+v", web.Status, job.Status)
		}
		return nil
	})
}

func TestSandboxPreservesExistingKubeconfig(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "kubeconfig")
	harness.Must(t, os.WriteFile(path, []byte("mine"), 0o600))
	harness.Command{Program: "capstan-sandbox", Args: []string{"up", "--dir", dir}}.Run(t).AssertExit(t, 2, "would be overwritten")
	if content, err := os.ReadFile(path); string(content) != "mine" {
		t.Errorf("the kubeconfig was overwritten with %q: %v", content, err)
	}
}
