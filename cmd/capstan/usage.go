package main

import (
	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/cli/usage"
)

func newUsageCommand() *cobra.Command {
	var label string
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show the capacity that each tenant is granted, uses and leaves idle",
		Long: `Shows how much capacity each tenant is granted by pools and by its own quotas, how much
of it the tenant's objects request, and how much is idle. JSON and CSV use base units,
such as cores and bytes. A tenant's owner sees only their own tenants.
See docs/guides/inspect-tenants.md.`,
		Example: `  capstan usage
  capstan usage --by example.com/cost-centre -o csv > usage.csv`,
		Args: cobra.NoArgs,
	}
	cluster := addClusterFlags(cmd)
	cmd.Flags().StringVar(&label, "by", "", "sum the tenants that have the same value of this Tenant `label`")
	output := addOutputFlag(cmd, "csv")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reader, err := newSnapshotReader(cluster, usage.NewSources())
		if err != nil {
			return err
		}
		objects, err := reader.Read(cmd.Context())
		if err != nil {
			return err
		}
		report, err := usage.Summarize(objects, label)
		if err != nil {
			return err
		}
		if output.format == "csv" {
			return report.WriteCSV(cmd.OutOrStdout())
		}
		return output.printResult(cmd.OutOrStdout(), report, report.Text)
	}
	return cmd
}
