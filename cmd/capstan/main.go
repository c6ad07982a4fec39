// Capstan runs the operator, syncs Git repositories and evaluates the health of Capsule objects.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	_ "github.com/capstan-gitops/capstan/internal/kube/noi18n" // Skips loading kubectl's translations at startup.
	"github.com/capstan-gitops/capstan/internal/version"
)

// Exit statuses, the same for every command.
const (
	exitFailure = 1 // the command ran, and its check failed
	exitError   = 2 // the command could not run: invalid usage, unreadable input or no cluster
)

// failureError is a failed check, as opposed to an error that prevented the check.
type failureError struct{ error }

func (e failureError) Unwrap() error { return e.error }

// markAsFailure wraps err so that the process exits with exitFailure. It returns nil if err is nil.
func markAsFailure(err error) error {
	if err == nil {
		return nil
	}
	return failureError{err}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// Kustomize's log messages and the API server's warnings quote input.
	stderr := terminal.LineWriter{Out: os.Stderr}
	log.SetOutput(stderr)
	root := newRootCommand()
	root.SetErr(stderr)
	executed, err := root.ExecuteContextC(ctx)
	stop()
	if err == nil {
		return
	}
	message := terminal.FormatError(err)
	if executed == root {
		// No input was read. Cobra quotes an unknown command, and lists suggestions on lines of their own.
		message = err.Error()
	}
	fmt.Fprintln(os.Stderr, "capstan:", message)
	if _, isFailure := errors.AsType[failureError](err); isFailure {
		os.Exit(exitFailure)
	}
	os.Exit(exitError)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "capstan",
		Short: "Share a Kubernetes cluster among teams, and manage it from Git",
		Long: `Capstan shares a Kubernetes cluster among teams, with the tenants and resource pools
of Project Capsule's API.

The commands action, audit, migrate, migrate-crds, status, sync and usage accept all of
kubectl's connection flags. Their help lists only the common ones.

The exit status is 0 on success, 1 if a check failed, and 2 if the command could not run.`,
		Example: `  # Check manifests without a cluster
  capstan plan examples/quickstart

  # Apply them from Git, and show the status of each tenant
  capstan sync --name platform --repo . --path examples/quickstart
  capstan status

  # Enable completion in this shell
  source <(capstan completion bash)`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newActionCommand(),
		newAuditCommand(),
		newBundleCommand(),
		newGitSyncCommand(),
		newHealthCommand(),
		newMigrateCommand(),
		newMigrateCRDsCommand(),
		newOperatorCommand(),
		newPlanCommand(),
		newRenderCommand(),
		newRenderProcessCommand(),
		newStatusCommand(),
		newSyncCommand(),
		newUsageCommand(),
		newVersionCommand(),
	)
	return root
}
