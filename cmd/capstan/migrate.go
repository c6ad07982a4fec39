package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/cli/migrate"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// defaultDrainPeriod exceeds the maximum timeout of a webhook call, 30 s, by the time that API servers take to unload a webhook.
const defaultDrainPeriod = 40 * time.Second

func newMigrateCommand() *cobra.Command {
	var options migrate.Options
	var installPath string
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Replace Capsule with Capstan on a live cluster",
		Long: `Checks that nothing would be lost, writes a backup, stops Capsule's controllers,
installs Capstan, waits until it has reconciled every object, and removes Capsule.
The webhooks of one of the two operators are active at all times.

It prints each step. After a failure or an interruption, run it again to continue.
The exit status is 1 if a check failed or a wait timed out.
See docs/guides/coming-from-capsule.md.`,
		Example: `  capstan migrate --install capstan --dry-run
  capstan migrate --install capstan

  # Install Capstan with another tool
  capstan migrate --stop-after prepare-crds && ./install-capstan.sh && capstan migrate`,
		Args: cobra.NoArgs,
	}
	cluster := addClusterFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&installPath, "install", "", "Capstan's manifests: a kustomization, a directory, a file, or - for standard input")
	flags.BoolVar(&options.DryRun, "dry-run", false, "run only the check, and print the other steps")
	flags.StringVar(&options.BackupDir, "backup-dir", ".", "directory in which the backup's own directory is created")
	flags.StringVar(&options.StopAfter, "stop-after", "", "last step to run: "+strings.Join(migrate.ListStepNames(), ", "))
	flags.StringVar(&options.CapsuleNamespace, "capsule-namespace", "capsule-system", "namespace of Capsule's release")
	flags.StringVar(&options.OperatorNamespace, "operator-namespace", view.DefaultSettings().Namespace, "namespace of Capstan's operator")
	flags.BoolVar(&options.IgnoreNotReady, "ignore-not-ready", false, "remove Capsule even if a Tenant, a pool or a quota is not Ready")
	flags.DurationVar(&options.Timeout, "timeout", 10*time.Minute, "maximum duration of each wait")
	flags.DurationVar(&options.DrainPeriod, "drain-period", defaultDrainPeriod, "how long Capsule runs after its webhooks are deleted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("namespace") {
			return errors.New("--namespace is ambiguous here: pass --capsule-namespace or --operator-namespace")
		}
		if options.CapsuleNamespace == "" || options.OperatorNamespace == "" {
			return errors.New("--capsule-namespace and --operator-namespace must not be empty")
		}
		config, err := cluster.ToRESTConfig()
		if err != nil {
			return err
		}
		config.WarningHandler = rest.NoWarnings{} // The check lists every kind, deprecated ones included.
		if flags.Changed("install") {
			options.Manifests, err = readInstallManifests(cmd, installPath)
		}
		if err != nil {
			return fmt.Errorf("--install: %w", err)
		}
		return classifyMigrationError(migrate.TakeOver(cmd.Context(), config, options, cmd.OutOrStdout()))
	}
	return cmd
}

// readInstallManifests never returns nil without an error, so that empty input is not mistaken for none.
func readInstallManifests(cmd *cobra.Command, path string) ([]*unstructured.Unstructured, error) {
	contents, err := readManifests(cmd, path, source.Options{})
	objects := make([]*unstructured.Unstructured, 0, len(contents.Objects))
	for _, object := range contents.Objects {
		objects = append(objects, object.Unstructured)
	}
	return objects, err
}

func classifyMigrationError(err error) error {
	if errors.Is(err, migrate.ErrIncompatible) || errors.Is(err, migrate.ErrBlocked) {
		return markAsFailure(err)
	}
	return err
}
