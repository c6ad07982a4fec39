package harness

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// Project Capsule's ServiceAccount, as named by its chart.
const (
	capsuleNamespace = "capsule-system"
	capsuleAccount   = "capsule"
	CapsuleUser      = "system:serviceaccount:" + capsuleNamespace + ":" + capsuleAccount
)

// CapsuleMetrics is the address of Capsule's metrics.
const CapsuleMetrics = "127.0.0.1:18080"

// CapsuleTuning raises Capsule's worker and client rate limits, which would otherwise dominate every comparison.
var CapsuleTuning = []string{"--workers", "4", "--client-connection-qps", "2000", "--client-connection-burst", "1000"}

// ScrapeCapsule reads Capsule's metrics.
func ScrapeCapsule(t testing.TB) Metrics {
	t.Helper()
	metrics, err := ScrapeURL(t.Context(), "http://"+CapsuleMetrics+"/metrics", "")
	Must(t, err)
	return metrics
}

// Capsule configures Project Capsule's operator, which comparison tests run as a local process.
type Capsule struct {
	Binary, Chart string
	Flags         []string
	// Values are arguments for helm's --set-json.
	Values []string
}

// FindCapsule reads Binary from CAPSTAN_CAPSULE and Chart from CAPSTAN_CAPSULE_CHART. found is false if CAPSTAN_CAPSULE is
// unset.
func FindCapsule() (capsule Capsule, found bool) {
	capsule = Capsule{Binary: os.Getenv("CAPSTAN_CAPSULE"), Chart: os.Getenv("CAPSTAN_CAPSULE_CHART")}
	return capsule, capsule.Binary != ""
}

// RequireLoopbackOnly fails the test if a non-loopback interface is up, because the peers listen on all interfaces.
func RequireLoopbackOnly(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	Must(t, err)
	for _, networkInterface := range interfaces {
		if networkInterface.Flags&net.FlagUp != 0 && networkInterface.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the peer would listen on %s too: run this under `unshare -rn sh -c 'ip link set lo up && ...'`", networkInterface.Name)
		}
	}
}

// Start installs Capsule on a sandbox that has no operator, with the sandbox's
// admin as administrator, and runs it until the test ends. It needs helm on PATH.
// Capsule's ports are fixed, so only one can run at a time. It returns every process. The first serves the webhooks.
func (capsule Capsule) Start(t testing.TB, c *Cluster) []*Process {
	t.Helper()
	processes := capsule.Install(t, c).Start(t)

	// Only a registered, running webhook denies this Tenant with a 403.
	malformed := &v1beta2.Tenant{ObjectMeta: NewMeta("", "probe")}
	malformed.Spec.Owners = []v1beta2.Owner{{Subject: v1beta2.Subject{Kind: v1beta2.ServiceAccountKind, Name: "malformed"}}}
	WaitUntil(t, func() error {
		if err := CheckDenied(c.Create(t.Context(), malformed.DeepCopy(), client.DryRunAll)); err != nil {
			return fmt.Errorf("%w; Capsule's output:\n%s", err, processes[0].Output())
		}
		return nil
	})
	return processes
}

// CapsuleCommands are the commands that Capsule's Deployments would run. The first serves the webhooks.
type CapsuleCommands []Command

// Start runs every command in the background.
func (commands CapsuleCommands) Start(t testing.TB) []*Process {
	t.Helper()
	var processes []*Process
	for _, command := range commands {
		process := command.Start(t)
		process.LogOutputOnFailure(t, "Capsule "+command.Args[0])
		processes = append(processes, process)
	}
	return processes
}

// Install installs Capsule without starting it.
func (capsule Capsule) Install(t testing.TB, c *Cluster) CapsuleCommands {
	t.Helper()
	RequireLoopbackOnly(t)
	c.requireDedicated(t)
	if !filepath.IsAbs(capsule.Binary) || !filepath.IsAbs(capsule.Chart) {
		t.Fatal("CAPSTAN_CAPSULE and CAPSTAN_CAPSULE_CHART must both be absolute paths")
	}
	certificateDir := t.TempDir()
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(certificateDir, corev1.TLSCertKey), certificate, 0o600))
	Must(t, os.WriteFile(filepath.Join(certificateDir, corev1.TLSPrivateKeyKey), key, 0o600))
	capsule.install(t, c, certificate)

	env := []string{"KUBECONFIG=" + writeCapsuleKubeconfig(t, c), "NAMESPACE=" + capsuleNamespace, "SERVICE_ACCOUNT=" + capsuleAccount}
	newCommand := func(args ...string) Command {
		return Command{Program: capsule.Binary, Args: slices.Concat(args, capsule.Flags), Env: env}
	}
	webhookArgs := []string{"--webhook-cert-path", certificateDir, "--metrics-addr", CapsuleMetrics}
	if !capsule.HasSubcommands() {
		return CapsuleCommands{newCommand(webhookArgs...)}
	}
	return CapsuleCommands{
		newCommand(slices.Insert(webhookArgs, 0, "core")...),
		newCommand("replications", "--metrics-addr", "127.0.0.1:18081", "--health-probe-bind-address", "127.0.0.1:10081"),
	}
}

// HasSubcommands reports whether the release is 0.16 or later, which runs `core` and `replications` as two processes. It reads the
// chart's layout, because the chart in a checkout has no version.
func (capsule Capsule) HasSubcommands() bool {
	_, err := os.Stat(filepath.Join(capsule.Chart, "templates", "controllers", "replications"))
	return err == nil
}

// writeCapsuleKubeconfig returns the path of a kubeconfig for Capsule's ServiceAccount. Capsule's webhooks deny its own writes under any
// other identity.
func writeCapsuleKubeconfig(t testing.TB, c *Cluster) string {
	t.Helper()
	token, err := sandbox.CreateServiceAccountToken(t.Context(), kubernetes.NewForConfigOrDie(c.Config), capsuleNamespace, capsuleAccount)
	Must(t, err)
	config := rest.CopyConfig(c.Config)
	config.BearerToken = token
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, sandbox.WriteKubeconfig(path, config, capsuleNamespace))
	return path
}

// install installs Capsule's CRDs, and its Helm release without hooks or replicas.
func (capsule Capsule) install(t testing.TB, c *Cluster, caBundle []byte) {
	t.Helper()
	crdPaths, err := filepath.Glob(filepath.Join(capsule.Chart, "crds", "*.yaml"))
	Must(t, err)
	for _, path := range crdPaths {
		manifest, err := os.ReadFile(path)
		Must(t, err)
		crd := c.MustApply(t, string(manifest))[0]
		WaitUntil(t, func() error { return c.checkServed(t, crd.GetName()) })
	}

	args := []string{
		"install", "capsule", capsule.copyChartWithoutDependencies(t), "--namespace", capsuleNamespace,
		"--create-namespace", "--no-hooks", "--skip-crds",
		"--set", "crds.install=false,certManager.generateCertificates=false,tls.enableController=false,tls.create=false,replicaCount=0",
		"--set", "webhooks.service.url=https://127.0.0.1:9443",
		"--set-string", "webhooks.service.caBundle=" + base64.StdEncoding.EncodeToString(caBundle),
		"--set-json", fmt.Sprintf(`manager.options.administrators=[{"kind":"User","name":%q}]`, sandbox.Admin),
	}
	for _, value := range capsule.Values {
		args = append(args, "--set-json", value)
	}
	runHelmFromPath(t, c, args...)
}

// Upgrade changes one value of the installed release. value is an argument for helm's --set-json.
func (capsule Capsule) Upgrade(t testing.TB, c *Cluster, value string) {
	t.Helper()
	runHelmFromPath(t, c, "upgrade", "capsule", capsule.copyChartWithoutDependencies(t), "--namespace", capsuleNamespace,
		"--no-hooks", "--skip-crds", "--reuse-values", "--set-json", value)
}

func runHelmFromPath(t testing.TB, c *Cluster, args ...string) {
	t.Helper()
	helm, err := exec.LookPath("helm")
	Must(t, err)
	Command{Program: helm, Args: args, Env: []string{"KUBECONFIG=" + c.Dir.Kubeconfig()}}.Run(t).AssertExit(t, 0)
}

// checkServed returns an error until discovery lists the resource of the CRD crdName.
func (c *Cluster) checkServed(t testing.TB, crdName string) error {
	t.Helper()
	_, err := c.RESTMapper().KindFor(schema.ParseGroupResource(crdName).WithVersion(v1beta2.GroupVersion.Version))
	return err
}

// copyChartWithoutDependencies returns a copy of the chart without dependencies, so that helm does not download Capsule
// Proxy's chart.
func (capsule Capsule) copyChartWithoutDependencies(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	Must(t, os.CopyFS(dir, os.DirFS(capsule.Chart)))
	path := filepath.Join(dir, "Chart.yaml")
	text, err := os.ReadFile(path)
	Must(t, err)
	chart := DecodeYAML[map[string]any](t, string(text))
	delete(chart, "dependencies")
	text, err = yaml.Marshal(chart)
	Must(t, err)
	Must(t, os.WriteFile(path, text, 0o600))
	return dir
}
