package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/version"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  capstan version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "capstan version", version.String())
			return err
		},
	}
}
