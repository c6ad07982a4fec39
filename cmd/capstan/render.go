package main

import (
	"errors"
	"fmt"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/cli/graphloader"
	"github.com/capstan-gitops/capstan/internal/cli/renderreport"
	"github.com/capstan-gitops/capstan/internal/kube/memorylimit"
)

func newRenderCommand() *cobra.Command {
	var applicationName string
	cmd := &cobra.Command{
		Use:   "render DIR|FILE|-...",
		Short: "Print the manifests that Argo CD would apply",
		Long: `Renders the paths, follows their Applications and ApplicationSets, and prints every
manifest as YAML. It needs no cluster. Sources that it cannot render, such as plugins
and remote repositories, are listed on standard error.

The exit status is 1 if a source is invalid. It is 2 if the paths cannot be read, or if
the Application that --application names cannot be rendered.
See docs/reference/render.md.`,
		Example: `  capstan render bootstrap/root.yaml
  capstan render bootstrap --application payments-prod
  capstan render apps --repo https://git.example.com/charts.git=../charts`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&applicationName, "application", "", "print only the objects of the Application `[NAMESPACE/]NAME`")
	options := addGraphFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		signal.Reset() // The command needs no cleanup, so a signal may terminate it immediately.
		memorylimit.ApplyWithGCPercent(planGCPercent)
		loader, err := graphloader.Open(cmd.Context(), paths, cmd.InOrStdin(), *options)
		if err != nil {
			return err
		}
		defer loader.Close()
		graph, err := loader.LoadHead(cmd.Context())
		if err != nil {
			return err
		}
		report := renderreport.New(graph)
		isFiltered := cmd.Flags().Changed("application")
		if isFiltered {
			report, err = renderreport.NewForApplication(graph, applicationName)
			if err != nil {
				return err
			}
		}
		if err := report.WriteManifests(cmd.OutOrStdout()); err != nil {
			return err
		}
		for _, line := range report.ListMessages() {
			fmt.Fprintln(cmd.ErrOrStderr(), line)
		}
		switch {
		case len(report.Errors) > 0:
			return markAsFailure(errors.New(report.FormatSummary()))
		case isFiltered && len(report.NotRendered) > 0:
			return errors.New(report.FormatSummary())
		}
		fmt.Fprintln(cmd.ErrOrStderr(), report.FormatSummary())
		return nil
	}
	return cmd
}
