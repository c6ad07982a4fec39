package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/cli/auditreport"
	"github.com/capstan-gitops/capstan/internal/cli/listing"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [TENANT]",
		Short: "List the existing objects that violate the current rules",
		Long: `Evaluates each object in the tenants' namespaces against the Tenant's rules and Pod
Security, as if it were created now, and lists the violations. It writes nothing.
A tenant's owner sees only their own tenants.

The exit status is 1 if a workload could not replace its Pods.
See docs/guides/inspect-tenants.md.`,
		Example: `  capstan audit
  capstan audit solar -o markdown
  capstan audit -o json | jq '.findings[] | select(.severity == "audit")'`,
		Args: cobra.MaximumNArgs(1),
	}
	cluster := addClusterFlags(cmd)
	output := addOutputFlag(cmd, "markdown")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var tenantName string
		if len(args) > 0 {
			tenantName = args[0]
		}
		// An empty TENANT, such as an unset CI variable, must not select every tenant.
		if len(args) > 0 && tenantName == "" {
			return errors.New("TENANT is empty: name a tenant, or omit the argument")
		}
		config, err := cluster.ToRESTConfig()
		if err != nil {
			return err
		}

		progress := listing.NewProgress(os.Stderr)
		snapshot, err := auditreport.Read(cmd.Context(), config, tenantName, progress)
		progress.Clear()
		if err != nil {
			return err
		}
		report := snapshot.Evaluate()
		if _, err := io.WriteString(cmd.OutOrStdout(), auditreport.Formats[output.format](report)); err != nil {
			return err
		}
		return markAsFailure(report.Err())
	}
	return cmd
}
