// Package servers links etcd, kube-apiserver and kube-controller-manager into one binary, which the sandbox executes
// once for each server. It is separate from package sandbox so that importers of that package do not link the servers.
package servers

import (
	"os"
	"runtime/debug"
	_ "unsafe" // for go:linkname

	"go.etcd.io/etcd/server/v3/etcdmain"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/component-base/cli"
	"k8s.io/component-base/version"
	apiserver "k8s.io/kubernetes/cmd/kube-apiserver/app"
	controllermanager "k8s.io/kubernetes/cmd/kube-controller-manager/app"

	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// gitVersion is normally set by the linker. `go install` leaves a placeholder, which kubectl rejects.
//
//go:linkname gitVersion k8s.io/component-base/version.gitVersion
var gitVersion string

// KubernetesVersion returns the version of the k8s.io/kubernetes module in this binary.
func KubernetesVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "k8s.io/kubernetes" {
				return module.Version
			}
		}
	}
	return gitVersion
}

// RunIfNamed runs the server that args[0] names and exits the process. It returns only if args[0] names no server.
func RunIfNamed(args []string) {
	if len(args) == 0 {
		return
	}
	run, ok := map[string]func() int{
		sandbox.Etcd: func() int {
			etcdmain.Main(args)
			return 0
		},
		sandbox.APIServer:         func() int { return cli.Run(apiserver.NewAPIServerCommand()) },
		sandbox.ControllerManager: func() int { return cli.Run(controllermanager.NewControllerManagerCommand()) },
	}[args[0]]
	if !ok {
		return
	}
	gitVersion = KubernetesVersion()
	utilruntime.Must(version.SetDynamicVersion(gitVersion))
	os.Args = args
	os.Exit(run())
}
