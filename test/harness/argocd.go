package harness

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/sandbox"
)

const (
	// ArgoCDNamespace is the namespace of Argo CD's settings and Applications.
	ArgoCDNamespace = "argocd"
	// ArgoCDServer is the address of Argo CD's API, which has neither TLS nor authentication here.
	ArgoCDServer = "127.0.0.1:8080"

	argoCDRedis      = "127.0.0.1:6379"
	argoCDRepoServer = "127.0.0.1:8081"
)

// ArgoCD configures an Argo CD installation that runs as local processes.
type ArgoCD struct {
	// Binary is the path of the argocd executable, and Source is the checkout that it was built from.
	Binary, Source string
	// Server also starts argocd-server, which resource actions require and syncs do not.
	Server bool
	// AnonymousRole, if set, makes the API server enforce argocd-rbac-cm, with this role for every caller.
	AnonymousRole string
	// Env is added to the environment of each component.
	Env []string
}

// FindArgoCD reads Binary from CAPSTAN_ARGOCD and Source from CAPSTAN_ARGOCD_SOURCE. found is false if CAPSTAN_ARGOCD is
// unset.
func FindArgoCD() (argo ArgoCD, found bool) {
	argo = ArgoCD{Binary: os.Getenv("CAPSTAN_ARGOCD"), Source: os.Getenv("CAPSTAN_ARGOCD_SOURCE")}
	return argo, argo.Binary != ""
}

// Start installs Argo CD with Capstan's bundle on a sandbox, and runs it until
// the test ends. It needs redis-server on PATH. Argo CD's ports are fixed, so
// only one can run at a time. It returns every process, Redis first.
func (argo ArgoCD) Start(t testing.TB, c *Cluster) []*Process {
	t.Helper()
	RequireLoopbackOnly(t)
	c.requireDedicated(t)
	if !filepath.IsAbs(argo.Binary) || !filepath.IsAbs(argo.Source) {
		t.Fatal("CAPSTAN_ARGOCD and CAPSTAN_ARGOCD_SOURCE must both be absolute paths")
	}
	argo.install(t, c)

	redis, err := exec.LookPath("redis-server")
	Must(t, err)
	processes := []*Process{
		startAndWaitForPort(t, argoCDRedis, Command{Program: redis, Args: []string{"--bind", "127.0.0.1", "--save", ""}, Dir: t.TempDir()}),
		startAndWaitForPort(t, argoCDRepoServer, argo.newComponentCommand(t, c, "argocd-repo-server",
			"--address", "127.0.0.1", "--metrics-address", "127.0.0.1")),
		startAndWaitForPort(t, "127.0.0.1:8082", argo.newComponentCommand(t, c, "argocd-application-controller",
			"--repo-server", argoCDRepoServer, "--commit-server", "127.0.0.1:8086", "--persist-resource-health")),
	}
	if argo.Server {
		processes = append(processes, startAndWaitForPort(t, ArgoCDServer, argo.newComponentCommand(t, c, "argocd-server",
			"--address", "127.0.0.1", "--metrics-address", "127.0.0.1", "--insecure", fmt.Sprint("--disable-auth=", argo.AnonymousRole == ""),
			"--repo-server", argoCDRepoServer, "--dex-server", "http://127.0.0.1:5556")))
	}
	return processes
}

func (argo ArgoCD) install(t testing.TB, c *Cluster) {
	t.Helper()
	c.MustCreate(t, &corev1.Namespace{ObjectMeta: NewMeta("", ArgoCDNamespace)})
	installManifest, err := os.ReadFile(filepath.Join(argo.Source, "manifests", "install.yaml"))
	Must(t, err)
	objects := slices.DeleteFunc(ParseObjects(t, string(installManifest)), func(object *unstructured.Unstructured) bool {
		return slices.Contains([]string{"Deployment", "StatefulSet", "Service", "NetworkPolicy"}, object.GetKind())
	})
	bundle := ParseObjects(t, RunCapstan(t, "bundle", "--format", "argocd-cm").AssertExit(t, 0).Stdout)[0]
	for _, object := range objects {
		if namespaced, _ := c.IsObjectNamespaced(object); namespaced {
			object.SetNamespace(ArgoCDNamespace)
		}
	}
	Must(t, c.apply(t, objects))
	settings, err := bundle.MarshalJSON()
	Must(t, err)
	Must(t, c.MergePatch(t, &corev1.ConfigMap{ObjectMeta: NewMeta(ArgoCDNamespace, bundle.GetName())}, string(settings)))

	if argo.AnonymousRole != "" {
		Must(t, c.MergePatch(t, &corev1.ConfigMap{ObjectMeta: NewMeta(ArgoCDNamespace, "argocd-cm")}, `data: {users.anonymous.enabled: "true"}`))
		Must(t, c.MergePatch(t, &corev1.ConfigMap{ObjectMeta: NewMeta(ArgoCDNamespace, "argocd-rbac-cm")},
			fmt.Sprintf("data: {policy.default: %q}", argo.AnonymousRole)))
	}

	// argocd-server normally creates the secret key and the default AppProject.
	Must(t, c.MergePatch(t, &corev1.Secret{ObjectMeta: NewMeta(ArgoCDNamespace, "argocd-secret")},
		"stringData: {server.secretkey: "+NewName(t)+"}"))
	WaitUntil(t, func() error { // Retry until the AppProject CRD is established.
		return c.ApplyYAML(t, `
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]`)
	})
}

// newComponentCommand returns the command that runs the component name as the ServiceAccount of the same name.
func (argo ArgoCD) newComponentCommand(t testing.TB, c *Cluster, name string, args ...string) Command {
	t.Helper()
	config := rest.CopyConfig(c.Config)
	var err error
	config.BearerToken, err = sandbox.CreateServiceAccountToken(t.Context(), kubernetes.NewForConfigOrDie(c.Config), ArgoCDNamespace, name)
	Must(t, err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, sandbox.WriteKubeconfig(kubeconfig, config, ArgoCDNamespace))

	env := []string{
		"ARGOCD_BINARY_NAME=" + name, "KUBECONFIG=" + kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
		// argocd-repo-server runs a script from hack/ even if GPG is disabled.
		"PATH=" + os.Getenv("PATH") + string(os.PathListSeparator) + filepath.Join(argo.Source, "hack"),
	}
	for _, variable := range []string{
		"ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_GNUPGHOME", "ARGOCD_PLUGINSOCKFILEPATH", "TMPDIR", "HOME",
	} {
		env = append(env, variable+"="+t.TempDir())
	}
	return Command{Program: argo.Binary, Args: append(args, "--redis", argoCDRedis, "--loglevel", "warn"), Env: append(env, argo.Env...)}
}

func startAndWaitForPort(t testing.TB, address string, command Command) *Process {
	t.Helper()
	process := command.Start(t)
	WaitUntil(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return errors.Join(err, errors.New(process.Output()))
		}
		return conn.Close()
	})
	return process
}

// BuildApplication returns the manifest of an Application that syncs path in repo with automated pruning and self-heal.
func BuildApplication(name string, repo *Repo, path string) string {
	return fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %q, namespace: argocd}
spec:
  project: default
  source: {repoURL: %q, path: %q, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy:
    automated: {prune: true, selfHeal: true}`, name, repo.URL(), path)
}
