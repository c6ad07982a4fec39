package harness

import (
	"net/netip"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// StartOperator runs the operator as its ServiceAccount on a sandbox that has none, as a kubelet would for an installed Deployment.
func (c *Cluster) StartOperator(t testing.TB, flags ...string) *Process {
	t.Helper()
	c.requireDedicated(t)
	config := rest.CopyConfig(c.Config)
	WaitUntil(t, func() (err error) {
		config.BearerToken, err = sandbox.CreateServiceAccountToken(t.Context(),
			kubernetes.NewForConfigOrDie(c.Config), sandbox.OperatorNamespace, "capstan")
		return err
	})
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, sandbox.WriteKubeconfig(kubeconfig, config, sandbox.OperatorNamespace))

	// The sandbox reserves the ports after the API server's for its operators.
	apiServer := netip.MustParseAddrPort(strings.TrimPrefix(c.Config.Host, "https://"))
	getAddress := func(offset uint16) string {
		return netip.AddrPortFrom(apiServer.Addr(), apiServer.Port()+offset).String()
	}
	endpoints := sandbox.Endpoints{Webhook: getAddress(1), Probe: getAddress(2)}
	process := Command{Args: append([]string{
		"operator", "--kubeconfig", kubeconfig, "--metrics-address", "0", "--probe-address", endpoints.Probe,
		"--webhook-address", endpoints.Webhook, "--webhook-url", "https://" + endpoints.Webhook,
	}, flags...)}.Start(t)
	process.LogOutputOnFailure(t, "the operator")
	WaitUntil(t, func() error { return endpoints.CheckReady(t.Context()) })
	return process
}

// LogOutputOnFailure logs the end of the process's output if the test fails.
func (p *Process) LogOutputOnFailure(t testing.TB, name string) {
	t.Cleanup(func() {
		if output := p.Output(); t.Failed() {
			t.Logf("Last output of %s:\n%s", name, output[max(0, len(output)-1500):])
		}
	})
}

// WriteTakeoverKustomization writes the kustomization of docs/guides/coming-from-capsule.md, and returns its directory.
func WriteTakeoverKustomization(t testing.TB) string {
	t.Helper()
	repo := NewFork(t)
	repo.Write(t, Files{"capstan/kustomization.yaml": `
resources: [../kustomize/operator]
components: [../kustomize/takeover]
images: [{name: capstan, newName: registry.example.com/capstan}]`})
	return filepath.Join(repo.Dir, "capstan")
}
