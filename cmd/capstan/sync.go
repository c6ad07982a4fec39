package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/argocd/lua"
	"github.com/capstan-gitops/capstan/internal/cli/syncreport"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/gitops/source/watchdog"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
	"github.com/capstan-gitops/capstan/internal/kube/shortlived"
	"github.com/capstan-gitops/capstan/internal/kube/tracking"
)

// watchProcessOptions make --watch render in a child process, so that it survives a commit that exceeds a limit. The limits of one
// chart or build, which are lower than these, still apply.
var watchProcessOptions = source.ProcessOptions{
	Args:          []string{renderProcessCommand},
	Limits:        watchdog.Limits{Time: 15 * time.Minute, Memory: 16 << 30},
	MaxOutputSize: 1 << 30,
	MaxProcesses:  1, MaxPerTenant: 1,
}

// syncOptions are the flags of `capstan sync`.
type syncOptions struct {
	syncer                 syncer.Options
	source                 source.Source
	dryRun, watch, release bool
	releaseTo              string
	interval               time.Duration

	output          *outputFlag
	cluster         *genericclioptions.ConfigFlags
	readCredentials func() (source.Credentials, error)
	loadScripts     func() (*lua.Library, error)
}

func newSyncCommand() *cobra.Command {
	options := syncOptions{source: source.Source{Trusted: true}}
	cmd := &cobra.Command{
		Use:   "sync --name NAME (--repo URL | --release)",
		Short: "Apply a Git repository, and wait until it is healthy",
		Long: `Applies a directory of a Git repository in waves, and waits until each wave is healthy.

A sync is identified by its name and its namespace. It prunes only objects that it has
applied, and stores its state in the ConfigMap capstan-sync-NAME. It reads a token for
HTTPS from --git-token-file or from CAPSTAN_GIT_TOKEN.

--release ends a sync, and transfers the ownership of its objects to Argo CD.

The exit status is 1 if the sync failed, and 2 if it could not start.
See docs/guides/sync-a-repository.md.`,
		Example: `  capstan sync --name platform --repo https://git.example.com/platform.git --path clusters/prod
  capstan sync --name platform --repo . --prune --dry-run
  capstan sync --name teams --repo . --path charts/teams --values prod.yaml
  capstan sync --name platform --repo git@git.example.com:platform.git --prune --watch
  capstan sync --name platform --release`,
		Args: cobra.NoArgs,
		RunE: options.runSync,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.syncer.Name, "name", "", "name of the sync")
	flags.StringVar(&options.source.URL, "repo", "", "Git repository: an https or ssh URL, or a local path")
	flags.StringVar(&options.source.Revision, "revision", "", "branch, tag or commit (default: the repository's HEAD)")
	flags.StringVar(&options.source.Path, "path", ".", "directory in the repository")
	flags.BoolVar(&options.source.RemoteBases, "allow-remote-bases", false, "fetch remote bases, charts and values files")
	options.source.Spec = addSourceFlags(cmd)
	flags.BoolVar(&options.syncer.Prune, "prune", false, "delete the objects of this sync that are no longer in Git")
	flags.StringSliceVar(&options.syncer.ConfirmPrune, "confirm-prune", nil,
		"confirm pruning `KIND/[NAMESPACE/]NAME`, which a Namespace, Tenant, volume or CRD needs, "+
			"or name a skipped file that blocks pruning")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show a diff, and write nothing")
	flags.BoolVar(&options.watch, "watch", false, "keep running, apply new commits and revert drift")
	flags.DurationVar(&options.interval, "interval", 10*time.Second, "how often --watch polls for a new commit")
	flags.DurationVar(&options.syncer.Timeout, "timeout", 5*time.Minute, "how long a commit may take to become healthy")
	flags.BoolVar(&options.release, "release", false, "transfer this sync's objects to another tool, and delete its record")
	flags.StringVar(&options.releaseTo, "release-to", tracking.ArgoCDManager,
		"field `manager` of the tool that takes over with --release")
	options.output = addOutputFlag(cmd)
	options.readCredentials = addGitCredentialFlags(cmd)
	options.loadScripts = addScriptsFlag(cmd)
	options.cluster = addClusterFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("name"))
	for _, name := range []string{"repo", "revision", "path", "prune", "confirm-prune", "watch"} {
		cmd.MarkFlagsMutuallyExclusive("release", name)
	}
	cmd.MarkFlagsMutuallyExclusive("dry-run", "watch")

	return cmd
}

func (o *syncOptions) runSync(cmd *cobra.Command, _ []string) error {
	switch {
	case o.syncer.Timeout <= 0 || o.interval <= 0:
		return errors.New("--timeout and --interval must be positive")
	case !o.release && !cmd.Flags().Changed("repo"):
		return errors.New("--repo is required, except with --release")
	case !o.release && cmd.Flags().Changed("release-to"):
		return errors.New("--release-to requires --release")
	}
	var err error
	o.source.Credentials, err = o.readCredentials()
	if err != nil {
		return err
	}
	s, err := o.newSyncer(cmd)
	if err != nil {
		return err
	}
	o.source.Name = s.Name
	o.source.Namespace = s.Namespace
	o.source.ReadCluster = s.ReadClusterState

	ctx := cmd.Context()
	if o.release {
		return convertSyncResult(s.Release(ctx, syncer.ReleaseOptions{FieldManager: o.releaseTo, DryRun: o.dryRun}))
	}
	if o.watch {
		shortlived.Revert()
		o.source.Processes = source.NewProcessPool(watchProcessOptions)
		s.Watch(ctx, o.loadWithCurrentCredentials, o.interval)
		return nil
	}
	commit, err := o.source.Load(ctx)
	if err != nil {
		return err
	}
	if o.dryRun {
		return convertSyncResult(s.DryRun(ctx, commit))
	}
	return convertSyncResult(s.Run(ctx, commit))
}

func (o *syncOptions) newSyncer(cmd *cobra.Command) (*syncer.Syncer, error) {
	options := o.syncer
	options.FormatError = terminal.FormatError
	options.Observer = &syncreport.TextPrinter{Out: cmd.OutOrStdout()}
	if o.output.isJSON() {
		options.Observer = &syncreport.JSONPrinter{Out: cmd.OutOrStdout(), Progress: o.watch}
	}
	library, err := o.loadScripts()
	if err != nil {
		return nil, err
	}
	options.GetHealth = health.New(library).GetHealth
	config, err := o.cluster.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	options.Namespace, _, err = o.cluster.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	return syncer.New(config, options)
}

// loadWithCurrentCredentials reads the credentials again before it loads the source, because tokens are rotated.
func (o *syncOptions) loadWithCurrentCredentials(ctx context.Context) (source.Snapshot, error) {
	var err error
	o.source.Credentials, err = o.readCredentials()
	if err != nil {
		return source.Snapshot{}, &source.FetchError{URL: source.RedactURL(o.source.URL), Err: err}
	}
	return o.source.Load(ctx)
}

// convertSyncResult returns the error that gives the command its exit status.
func convertSyncResult(result syncer.Report, err error) error {
	if err == nil && result.State == syncer.Failed {
		return markAsFailure(errors.New(terminal.Escape(result.Message)))
	}
	return err
}
