package main

import (
	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

// renderProcessCommand is the hidden command that a source.ProcessPool runs.
const renderProcessCommand = "render-process"

func newRenderProcessCommand() *cobra.Command {
	return &cobra.Command{
		Use:    renderProcessCommand,
		Short:  "Fetch and render one commit for the parent process",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return source.ServeParent(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
