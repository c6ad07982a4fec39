package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/controller/gitsync"
	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
)

func newGitSyncCommand() *cobra.Command {
	var (
		options = gitsync.Options{FormatError: terminal.FormatError, RenderProcessArgs: []string{renderProcessCommand}}
		daemon  daemonFlags
	)
	cmd := &cobra.Command{
		Use:   "gitsync",
		Short: "Run the GitSync controller",
		Long: `Runs the controller that continuously applies the repository of each GitSync object.
See docs/reference/gitsync.md.`,
		Example: `  # In a cluster, kustomize/gitsync runs this:
  capstan gitsync`,
		Args: cobra.NoArgs,
	}
	daemon.addTo(cmd)
	loadScripts := addScriptsFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.Namespace, "namespace", "capstan-system", "namespace of the controller, which has its Lease")
	flags.BoolVar(&options.RemoteBases, "allow-remote-bases", false, "let every GitSync use remote bases, charts and values files")
	flags.StringSliceVar(&options.AllowedHosts.Patterns, "allowed-hosts", nil,
		"`hosts` that GitSyncs outside --namespace may connect to, such as git.example.com or *.example.com:443 (default: none)")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "address for /metrics, or 0 for none")
	flags.BoolVar(&options.MetricsSecure, "metrics-secure", true, metricsSecureUsage)
	flags.StringVar(&options.ProbeAddress, "probe-address", ":10080", "address for /healthz and /readyz, or 0 for none")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := options.AllowedHosts.Validate(); err != nil {
			return fmt.Errorf("--allowed-hosts: %w", err)
		}
		library, err := loadScripts()
		if err != nil {
			return err
		}
		options.GetHealth = health.New(library).GetHealth
		config, err := daemon.initialize()
		if err != nil {
			return err
		}
		return gitsync.Run(cmd.Context(), config, options)
	}
	return cmd
}
