// Capstan-sandbox runs a disposable Kubernetes control plane with Capstan's operator.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capstan-gitops/capstan/internal/kube/memorylimit"
	"github.com/capstan-gitops/capstan/internal/sandbox"
	"github.com/capstan-gitops/capstan/internal/sandbox/servers"
	"github.com/capstan-gitops/capstan/internal/version"
)

func main() {
	memorylimit.ApplyWithGCPercent(250) // The servers share their cores with the tests.
	servers.RunIfNamed(os.Args[1:])
	// Discard the global flags of the servers' packages, such as --version, which cobra would add to its commands.
	pflag.CommandLine = pflag.NewFlagSet("", pflag.ContinueOnError)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	root := &cobra.Command{
		Use:   "capstan-sandbox",
		Short: "Run a local Kubernetes control plane with Capstan installed",
		Example: `  capstan-sandbox up --dir .sandbox
  KUBECONFIG=.sandbox/kubeconfig capstan status`,
		Version:       version.String() + ", with Kubernetes " + servers.KubernetesVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newUpCommand())
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "capstan-sandbox:", err)
		os.Exit(2)
	}
}

func newUpCommand() *cobra.Command {
	var options sandbox.Options
	cmd := &cobra.Command{
		Use:   "up --dir DIR",
		Short: "Run a sandbox until interrupted",
		Long: `Runs etcd, kube-apiserver, kube-controller-manager and Capstan's operator as child
processes, and writes DIR/kubeconfig once all of them are ready. Data in DIR
persists across restarts. No container runs: Pods are only marked ready.`,
		Example: `  capstan-sandbox up --dir .sandbox
  KUBECONFIG=.sandbox/kubeconfig capstan status

  # Three replicas, with webhook calls distributed over them
  capstan-sandbox up --dir .sandbox --replicas 3 --operator-flag=--workers=8`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Progress = cmd.OutOrStdout()
			return sandbox.Run(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Dir, "dir", "", "directory for data, logs and the kubeconfig")
	flags.IntVar(&options.Replicas, "replicas", 1, "number of operator processes")
	flags.BoolVar(&options.NoOperator, "no-operator", false, "run the control plane only, and install nothing")
	flags.StringArrayVar(&options.OperatorFlags, "operator-flag", nil, "extra argument for capstan operator (repeatable)")
	flags.StringArrayVar(&options.AuditUsers, "audit-user", nil,
		"log this user's requests in DIR/audit.log, in addition to the operator's (repeatable)")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	return cmd
}
