package main

import (
	"errors"
	"fmt"
	"io"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/argocd/lua"
	"github.com/capstan-gitops/capstan/internal/cli/graphloader"
	"github.com/capstan-gitops/capstan/internal/cli/planreport"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
	"github.com/capstan-gitops/capstan/internal/kube/memorylimit"
)

// planGCPercent is the GOGC of plan and render. It is lower than that of other commands, because their heap can reach gigabytes.
const planGCPercent = 300

// planOptions are the flags of `capstan plan`.
type planOptions struct {
	useCluster  bool
	clusterName string
	username    string
	groups      []string
	namespace   string
	output      *outputFlag
	crdPaths    []string
	graph       *graphloader.Options
	cluster     *genericclioptions.ConfigFlags
	loadScripts func() (*lua.Library, error)
}

func newPlanCommand() *cobra.Command {
	var options planOptions
	cmd := &cobra.Command{
		Use:   "plan DIR|FILE|-...",
		Short: "Predict the result of a commit before you merge it",
		Long: `Renders the paths and the Argo CD Applications that they declare, and applies the
manifests to simulated clusters with the operator's own logic. It reports what would be
denied, granted and pruned, and the health of each object. It needs no cluster, and
never writes to one.

The exit status is 1 if the plan has errors, and 2 if the input cannot be read.
See docs/guides/check-pull-requests.md.`,
		Example: `  capstan plan clusters/prod
  capstan plan bootstrap/root.yaml --base origin/main -o markdown
  capstan plan clusters/prod --base origin/main --cluster
  capstan plan platform tenants --crds vendor/crds`,
		Args: cobra.MinimumNArgs(1),
		RunE: options.runPlan,
	}
	flags := cmd.Flags()
	options.graph = addGraphFlags(cmd)
	flags.StringVar(&options.graph.BaseRevision, "base", "", "branch, tag or commit to compare with")
	flags.BoolVar(&options.useCluster, "cluster", false, "start from the objects in the kubeconfig's cluster")
	flags.StringVar(&options.clusterName, "cluster-name", "",
		"the destination that --cluster reads, by `NAME` or server (default: the one with the kubeconfig's server, or in-cluster)")
	flags.StringVar(&options.username, "as", plan.DefaultUser, "user who applies the objects")
	flags.StringArrayVar(&options.groups, "as-group", nil, "a group of that user; may be repeated")
	flags.StringVarP(&options.namespace, "namespace", "n", "default", "namespace for objects that have none")
	flags.StringArrayVar(&options.crdPaths, "crds", nil, "validate with the CRDs in this file or directory `PATH`; may be repeated")
	options.output = addOutputFlag(cmd, "markdown")
	options.loadScripts = addScriptsFlag(cmd)

	// Add only some of kubectl's flags: --cluster, --as and --namespace have other meanings in this command.
	kubectl := &cobra.Command{}
	options.cluster = addClusterFlags(kubectl)
	for _, name := range []string{"kubeconfig", "context", "request-timeout"} {
		flags.AddFlag(kubectl.Flags().Lookup(name))
	}
	return cmd
}

func (o *planOptions) runPlan(cmd *cobra.Command, paths []string) error {
	signal.Reset() // The command needs no cleanup, so a signal may terminate it immediately.
	memorylimit.ApplyWithGCPercent(planGCPercent)
	switch {
	case cmd.Flags().Changed("base") && o.graph.BaseRevision == "":
		// An empty --base, such as an unset CI variable, must not disable the comparison.
		return errors.New("--base needs a revision, and a directory in a Git repository")
	case o.clusterName != "" && !o.useCluster:
		return errors.New("--cluster-name needs --cluster")
	}
	input, err := o.readInput(cmd, paths)
	if err != nil {
		return err
	}
	report, err := plan.Run(*input)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}

	if _, err := io.WriteString(cmd.OutOrStdout(), planreport.Formats[o.output.format](report)); err != nil {
		return err
	}
	return markAsFailure(report.Err())
}

func (o *planOptions) readInput(cmd *cobra.Command, paths []string) (*plan.Input, error) {
	library, err := o.loadScripts()
	if err != nil {
		return nil, err
	}
	input := &plan.Input{
		Author:        plan.NewUserInfo(o.username, o.groups...),
		Namespace:     o.namespace,
		HealthChecker: health.New(library),
		Now:           time.Now(),
	}
	input.CRDs, err = o.readCRDs(cmd)
	if err != nil {
		return nil, err
	}
	if err := o.readGraphs(cmd, paths, input); err != nil {
		return nil, err
	}
	if !o.useCluster {
		return input, nil
	}

	config, err := o.cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	input.LiveCluster, err = input.SelectCluster(o.clusterName, config.Host)
	if err != nil {
		return nil, fmt.Errorf("--cluster-name: %w", err)
	}
	input.Live, err = plan.ReadCluster(cmd.Context(), config, input.ListManifests(input.LiveCluster))
	return input, err
}

// readGraphs sets input.Graph and input.Base.
func (o *planOptions) readGraphs(cmd *cobra.Command, paths []string, input *plan.Input) error {
	loader, err := graphloader.Open(cmd.Context(), paths, cmd.InOrStdin(), *o.graph)
	if err != nil {
		return err
	}
	defer loader.Close()
	var group sync.WaitGroup
	if o.graph.BaseRevision != "" {
		input.Base = &plan.Base{Revision: o.graph.BaseRevision}
		group.Go(func() { input.Base.Graph, input.Base.Err = loader.LoadBase(cmd.Context()) })
	}
	input.Graph, err = loader.LoadHead(cmd.Context())
	group.Wait()
	return err
}

func (o *planOptions) readCRDs(cmd *cobra.Command) ([]manifest.Object, error) {
	var crds []manifest.Object
	for _, path := range o.crdPaths {
		contents, err := readManifests(cmd, path, o.graph.Source)
		if err != nil {
			return nil, fmt.Errorf("--crds %s: %w", path, err)
		}
		isCRD := func(object manifest.Object) bool { return object.GroupVersionKind().GroupKind() == groupkind.CRD }
		if !slices.ContainsFunc(contents.Objects, isCRD) {
			return nil, fmt.Errorf("--crds %s: it has no CustomResourceDefinition", path)
		}
		crds = append(crds, contents.Objects...)
	}
	return crds, nil
}
