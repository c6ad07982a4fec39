package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
	"github.com/capstan-gitops/capstan/internal/cli/graphloader"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// addClusterFlags adds kubectl's connection flags to cmd.
func addClusterFlags(cmd *cobra.Command) *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(true).WithWrapConfigFn(func(config *rest.Config) *rest.Config {
		config.QPS = -1 // Rely on API Priority and Fairness instead of client-side rate limiting.
		return config
	})
	connectionFlags := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	flags.AddFlags(connectionFlags)
	// The other flags work too, but would outnumber the command's own in its help.
	commonNames := []string{"kubeconfig", "context", "namespace", "as", "as-group"}
	connectionFlags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(commonNames, flag.Name) })
	cmd.Flags().AddFlagSet(connectionFlags)
	return flags
}

// addScriptsFlag adds --scripts. The returned function reads the library, and returns nil if the flag is unset.
func addScriptsFlag(cmd *cobra.Command) func() (*lua.Library, error) {
	name := cmd.Flags().String("scripts", "",
		"`path` of your own Lua scripts: argocd-cm, Helm values or a resource_customizations directory")
	return func() (*lua.Library, error) {
		if *name == "" {
			return nil, nil
		}
		return lua.ReadLibrary(*name)
	}
}

// addGraphFlags adds the flags that `plan` and `render` share.
func addGraphFlags(cmd *cobra.Command) *graphloader.Options {
	o := &graphloader.Options{}
	flags := cmd.Flags()
	flags.BoolVar(&o.Source.RemoteBases, "allow-remote-bases", false, "fetch remote repositories, charts and kustomize bases")
	flags.StringArrayVar(&o.Repositories, "repo", nil,
		"read the repository `URL[=DIR]` from DIR, or from this checkout although it is not a Git remote; may be repeated")
	flags.StringSliceVar(&o.Branches, "branch", nil,
		"read this `BRANCH` from the working tree (default: the branch of --base, or else the default and the current branch)")
	flags.StringArrayVar(&o.Destinations, "destination", nil,
		"register the cluster `NAME[=SERVER][,LABEL=VALUE]...` with Argo CD, like a cluster Secret; may be repeated")
	flags.StringVar(&o.KubeVersion, "kube-version", "", "Kubernetes `version` that Helm charts see")
	flags.StringSliceVar(&o.APIVersions, "api-versions", nil, "additional APIs that Helm charts see, each as `GROUP/VERSION[/KIND]`")
	return o
}

// outputFlag is --output, which accepts one of formats.
type outputFlag struct {
	format  string
	formats []string
}

// addOutputFlag adds --output with the formats text, which is the default, json and otherFormats.
func addOutputFlag(cmd *cobra.Command, otherFormats ...string) *outputFlag {
	output := &outputFlag{format: "text", formats: append([]string{"text", "json"}, otherFormats...)}
	cmd.Flags().VarP(output, "output", "o", output.describeFormats())
	return output
}

func (o *outputFlag) String() string { return o.format }
func (o *outputFlag) Type() string   { return "format" }

func (o *outputFlag) Set(format string) error {
	if !slices.Contains(o.formats, format) {
		return errors.New("it must be " + o.describeFormats())
	}
	o.format = format
	return nil
}

func (o *outputFlag) describeFormats() string {
	last := len(o.formats) - 1
	return strings.Join(o.formats[:last], ", ") + " or " + o.formats[last]
}

func (o *outputFlag) isJSON() bool { return o.format == "json" }

// formatResult returns value as JSON if that is the format, and otherwise the result of formatText.
func (o *outputFlag) formatResult(value any, formatText func() string) (string, error) {
	if o.isJSON() {
		return terminal.FormatJSON(value)
	}
	return formatText(), nil
}

// printResult writes the result of formatResult to out.
func (o *outputFlag) printResult(out io.Writer, value any, formatText func() string) error {
	text, err := o.formatResult(value, formatText)
	if err != nil {
		return err
	}
	_, err = io.WriteString(out, text)
	return err
}

// readManifests renders a directory, or reads a file or, for "-", standard input.
func readManifests(cmd *cobra.Command, name string, options source.Options) (manifest.Contents, error) {
	if info, err := os.Stat(name); name != "-" && err == nil && info.IsDir() {
		return source.RenderDir(cmd.Context(), name, options)
	}
	return manifest.ReadContents(name, cmd.InOrStdin())
}
