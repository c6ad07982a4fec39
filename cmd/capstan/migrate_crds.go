package main

import (
	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/cli/migrate"
)

func newMigrateCRDsCommand() *cobra.Command {
	var checkOnly bool
	cmd := &cobra.Command{
		Use:   "migrate-crds",
		Short: "Check and prepare Capsule's CRDs for replacement",
		Long: `Checks every stored Capsule object against Capstan's CRDs. If they would prune,
change or reject a value, it names the object and the field, changes nothing and
exits with status 1. The status is 2 if the check could not be completed.

Otherwise it stores every object as v1beta2, and then removes the older versions and the
conversion webhook from the CRDs. Run it while Capsule's webhook is still running.
It changes no object's content, and is safe to repeat. Afterwards a manifest in
v1beta1 cannot be applied. capstan migrate includes this step.`,
		Example: `  capstan migrate-crds --check
  capstan migrate-crds --context production`,
		Args: cobra.NoArgs,
	}
	cluster := addClusterFlags(cmd)
	cmd.Flags().BoolVar(&checkOnly, "check", false, "run only the check, which writes nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := cluster.ToRESTConfig()
		if err != nil {
			return err
		}
		run := migrate.PrepareDefinitions
		if checkOnly {
			run = migrate.CheckCompatibility
		}
		return classifyMigrationError(run(cmd.Context(), config, cmd.OutOrStdout()))
	}
	return cmd
}
