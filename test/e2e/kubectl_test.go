package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/kubectl/pkg/cmd/apply"
	"k8s.io/kubectl/pkg/cmd/create"
	deletecmd "k8s.io/kubectl/pkg/cmd/delete"
	"k8s.io/kubectl/pkg/cmd/get"
	"k8s.io/kubectl/pkg/cmd/label"
	"k8s.io/kubectl/pkg/cmd/patch"
	"k8s.io/kubectl/pkg/cmd/rollout"
	"k8s.io/kubectl/pkg/cmd/set"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"k8s.io/kubectl/pkg/cmd/wait"

	"github.com/capstan-gitops/capstan/test/harness"
)

// The manual's steps use kubectl, but the tests may need only Go, make and git. So the test binary acts as kubectl when it
// is started under that name.
const kubectlName = "kubectl"

// installKubectl returns a directory that has kubectl.
func installKubectl(t *testing.T) string {
	executable, err := os.Executable()
	harness.Must(t, err)
	directory := t.TempDir()
	harness.Must(t, os.Symlink(executable, filepath.Join(directory, kubectlName)))
	return directory
}

// runKubectl runs the subcommands that the manual uses. kubectl's own root command would add the kustomize CLI to go.mod.
func runKubectl() {
	root := &cobra.Command{Use: kubectlName}
	flags := genericclioptions.NewConfigFlags(true)
	flags.AddFlags(root.PersistentFlags())
	factory := cmdutil.NewFactory(cmdutil.NewMatchVersionFlags(flags))
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	root.AddCommand(
		apply.NewCmdApply(kubectlName, factory, streams),
		create.NewCmdCreate(factory, streams),
		deletecmd.NewCmdDelete(factory, streams),
		get.NewCmdGet(kubectlName, factory, streams),
		label.NewCmdLabel(factory, streams),
		patch.NewCmdPatch(factory, streams),
		rollout.NewCmdRollout(kubectlName, factory, streams),
		set.NewCmdSet(factory, streams),
		wait.NewCmdWait(factory, streams),
	)
	cmdutil.CheckErr(root.Execute())
}
