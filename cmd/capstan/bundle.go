package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/argocd/bundle"
	"github.com/capstan-gitops/capstan/luatest"
	customizations "github.com/capstan-gitops/capstan/resource_customizations"
)

func newBundleCommand() *cobra.Command {
	var format string
	var namespaces bool
	var dirs []string
	cmd := &cobra.Command{
		Use:   "bundle",
		Short: "Print the health checks and actions as configuration for Argo CD",
		Long: `Prints the health checks, actions and diff rules for the Capsule kinds, as a patch or
as Helm values for Argo CD. See docs/guides/argocd.md.`,
		Example: `  capstan bundle | kubectl -n argocd patch configmap argocd-cm --type merge --patch-file /dev/stdin
  capstan bundle --format helm-values > capstan-values.yaml
  capstan bundle --format argocd-operator --namespaces
  capstan bundle --scripts resource_customizations`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&format, "format", string(bundle.ConfigMap), "argocd-cm, helm-values or argocd-operator")
	cmd.Flags().BoolVar(&namespaces, "namespaces", false,
		"add the scripts for tenant namespaces, which Argo CD then runs for every Namespace")
	cmd.Flags().StringArrayVar(&dirs, "scripts", nil,
		"add your own scripts from this `directory` of GROUP/KIND, if their luatest suites pass; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		parts := bundle.CustomResources
		if namespaces {
			parts |= bundle.Namespaces
		}
		scripts, err := bundle.Read(customizations.Files, parts)
		if err != nil {
			return err
		}
		scripts.Compact()
		for _, dir := range dirs {
			if err := scripts.AddDirectory(dir); err != nil {
				return err
			}
			if err := testUserScripts(cmd, dir); err != nil {
				return err
			}
		}
		rendered, err := scripts.Render(bundle.Format(format))
		if err != nil {
			return err
		}
		_, err = cmd.OutOrStdout().Write(rendered)
		return err
	}
	return cmd
}

// testUserScripts runs the suites in dir, because a script that fails in Argo CD blocks the sync of every object of its kind.
func testUserScripts(cmd *cobra.Command, dir string) error {
	report, err := luatest.Run(cmd.Context(), luatest.Options{Installed: true}, dir)
	if err != nil || report.Failed == 0 {
		return err
	}
	if err := report.WriteText(cmd.ErrOrStderr(), false); err != nil {
		return err
	}
	return markAsFailure(fmt.Errorf("the scripts in %s do not pass their tests, so no bundle was written", dir))
}
