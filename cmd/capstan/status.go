package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/cli/listing"
	"github.com/capstan-gitops/capstan/internal/cli/snapshot"
	"github.com/capstan-gitops/capstan/internal/cli/status"
	"github.com/capstan-gitops/capstan/internal/kube/shortlived"
)

func newStatusCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "status [TENANT]",
		Short: "Show the health of tenants, and what is left of their limits",
		Long: `Shows the health and usage of tenants, pools, claims, quotas and replications. It also
reports namespaces whose Tenant is missing, and an operator that is not running. With
TENANT, it shows only that tenant, and adds its namespaces and rules. A tenant's owner
sees only their own tenants.

The exit status is 1 if anything that is shown is Missing, Degraded or Unknown.
See docs/guides/inspect-tenants.md.`,
		Example: `  capstan status
  capstan status solar --watch
  capstan status -o json | jq '.claims[] | select(.status != "Healthy")'`,
		Args: cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(cmd)
	loadScripts := addScriptsFlag(cmd)
	output := addOutputFlag(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "show the status again whenever it changes")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		library, err := loadScripts()
		if err != nil {
			return err
		}
		printer := &statusPrinter{out: cmd.OutOrStdout(), output: output, healthChecker: health.New(library)}
		if len(args) > 0 {
			printer.tenant = args[0]
		}
		reader, err := newSnapshotReader(cluster, status.NewSources(printer.tenant))
		if err != nil {
			return err
		}
		reader.Tenant = printer.tenant

		if watch {
			shortlived.Revert()
			printer.redraw = !output.isJSON() && term.IsTerminal(int(os.Stdout.Fd()))
			return reader.Watch(cmd.Context(), printer.printUpdate)
		}
		objects, err := reader.Read(cmd.Context())
		if err != nil {
			return err
		}
		return printer.printOnce(objects)
	}
	return cmd
}

// newSnapshotReader returns a reader that shows its progress if standard error is a terminal.
func newSnapshotReader(cluster *genericclioptions.ConfigFlags, sources map[string]snapshot.Source) (*snapshot.Reader, error) {
	config, err := cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	reader, err := snapshot.NewReader(config, sources)
	if err != nil {
		return nil, err
	}
	reader.Progress = listing.NewProgress(os.Stderr)
	return reader, nil
}

type statusPrinter struct {
	out           io.Writer
	output        *outputFlag
	redraw        bool
	tenant        string
	healthChecker *health.Checker
	lastOutput    string
}

func (p *statusPrinter) printOnce(objects snapshot.Snapshot) error {
	report, err := status.Summarize(objects, p.tenant, p.healthChecker, time.Now())
	if err != nil {
		return err
	}
	if p.tenant != "" && len(report.Tenants)+len(report.Stranded) == 0 {
		return fmt.Errorf("there is no tenant %q, and no namespace is labelled for it", p.tenant)
	}
	if err := p.printReport(report); err != nil {
		return err
	}
	return markAsFailure(report.Err())
}

func (p *statusPrinter) printUpdate(objects snapshot.Snapshot) error {
	report, err := status.Summarize(objects, p.tenant, p.healthChecker, time.Now())
	if err != nil {
		return err
	}
	return p.printReport(report)
}

// printReport prints report unless its output equals p.lastOutput.
func (p *statusPrinter) printReport(report status.Report) error {
	text, err := p.output.formatResult(report, report.Text)
	if err != nil {
		return err
	}
	var prefix string
	switch {
	case text == p.lastOutput:
		return nil
	case p.redraw:
		prefix = "\x1b[H\x1b[2J" // Clears the screen.
	case p.lastOutput != "" && !p.output.isJSON():
		prefix = "\n---\n\n"
	}
	p.lastOutput = text
	_, err = io.WriteString(p.out, prefix+text)
	return err
}
