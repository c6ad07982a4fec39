package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/dynamic"

	"github.com/capstan-gitops/capstan/internal/argocd/action"
	"github.com/capstan-gitops/capstan/internal/argocd/lua"
	"github.com/capstan-gitops/capstan/internal/cli/table"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	customizations "github.com/capstan-gitops/capstan/resource_customizations"
)

func newActionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "action",
		Short: "List and run the Lua actions of an object in a cluster",
		Example: `  capstan action list tenant/solar
  capstan action run cordon tenant/solar`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("action needs a subcommand: list or run") },
	}
	cmd.AddCommand(newActionListCommand(), newActionRunCommand())
	return cmd
}

func newActionListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list KIND/NAME",
		Short: "List the actions that Argo CD would offer for an object",
		Example: `  capstan action list tenant/solar
  capstan action list resourcepoolclaim/ci -n solar-dev -o json`,
		Args: cobra.ExactArgs(1),
	}
	target := newActionTarget(cmd)
	output := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		runner, obj, err := target.loadObject(args[0])
		if err != nil {
			return err
		}
		actions, err := runner.List(cmd.Context(), obj)
		if err != nil {
			return err
		}
		textTable := table.NewTable("ACTION", "AVAILABLE", "PARAMETERS")
		for _, listed := range actions {
			available := "yes"
			if listed.Disabled {
				available = "no"
			}
			var paramNames []string
			for _, param := range listed.Params {
				paramNames = append(paramNames, param.Name)
			}
			textTable.AddRow(listed.Name, available, strings.Join(paramNames, ", "))
		}
		if len(actions) == 0 {
			cmd.PrintErrln(terminal.Escape(obj.GetKind() + " " + obj.GetName() + " has no actions"))
		}
		return output.printResult(cmd.OutOrStdout(), append([]lua.Action{}, actions...), textTable.Text)
	}
	return cmd
}

func newActionRunCommand() *cobra.Command {
	var params []string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "run ACTION KIND/NAME",
		Short: "Run an action on an object, as Argo CD's server would",
		Long: `Runs an action on an object, as Argo CD's server would, but with your credentials.
The exit status is 1 if the action or the API server denies the request.`,
		Example: `  capstan action run cordon tenant/solar --param reason="incident 4711"
  capstan action run release resourcepoolclaim/ci -n solar-dev --dry-run
  capstan action run scale deployment/web --scripts argocd-cm.yaml --param replicas=3`,
		Args: cobra.ExactArgs(2),
	}
	target := newActionTarget(cmd)
	cmd.Flags().StringArrayVar(&params, "param", nil, "a parameter of the action, as `name=value`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "validate the changes on the API server without storing them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		values, err := parseActionParams(params)
		if err != nil {
			return err
		}
		runner, obj, err := target.loadObject(args[1])
		if err != nil {
			return err
		}
		runner.DryRun = dryRun
		writes, err := runner.Run(cmd.Context(), args[0], obj, values)
		for _, write := range writes {
			printWrite(cmd.OutOrStdout(), write, dryRun)
			for _, warning := range write.Warnings {
				cmd.PrintErrln("warning:", terminal.Escape(warning))
			}
		}
		if action.IsDenial(err) {
			return markAsFailure(err)
		}
		return err
	}
	return cmd
}

// parseActionParams parses the values of --param.
func parseActionParams(params []string) (map[string]string, error) {
	values := map[string]string{}
	for _, param := range params {
		name, value, found := strings.Cut(param, "=")
		if !found {
			return nil, fmt.Errorf("--param %q must be name=value", param)
		}
		if _, isDuplicate := values[name]; isDuplicate {
			return nil, fmt.Errorf("--param %q is given more than once", name)
		}
		values[name] = value
	}
	return values, nil
}

func printWrite(out io.Writer, write action.Write, dryRun bool) {
	description := "patched"
	switch {
	case write.Operation == lua.Create:
		description = "created"
	case write.Patch == "{}":
		description = "unchanged"
	}
	if dryRun {
		description += " (dry run)"
	}
	if write.Operation == lua.Patch && write.Patch != "{}" {
		description += ": " + write.Patch
	}
	fmt.Fprintln(out, terminal.Escape(write.Object.GetKind()+" "+write.Object.GetName()+" "+description))
}

// actionTarget holds the flags that select the cluster and the scripts.
type actionTarget struct {
	cluster     *genericclioptions.ConfigFlags
	loadScripts func() (*lua.Library, error)
}

func newActionTarget(cmd *cobra.Command) actionTarget {
	return actionTarget{cluster: addClusterFlags(cmd), loadScripts: addScriptsFlag(cmd)}
}

// loadObject reads the object that a reference such as tenant/solar names.
func (t actionTarget) loadObject(reference string) (*action.Runner, *unstructured.Unstructured, error) {
	if !strings.Contains(reference, "/") {
		return nil, nil, fmt.Errorf("%q must be KIND/NAME, such as tenant/solar", reference)
	}
	library, err := t.loadScripts()
	if err != nil {
		return nil, nil, err
	}
	config, err := t.cluster.ToRESTConfig()
	if err != nil {
		return nil, nil, err
	}
	namespace, _, namespaceErr := t.cluster.ToRawKubeConfigLoader().Namespace()
	mapper, mapperErr := t.cluster.ToRESTMapper()
	client, clientErr := dynamic.NewForConfig(config)
	if err := errors.Join(namespaceErr, mapperErr, clientErr); err != nil {
		return nil, nil, err
	}

	builder := resource.NewBuilder(t.cluster).Unstructured().NamespaceParam(namespace)
	obj, err := builder.ResourceTypeOrNameArgs(false, reference).Do().Object()
	if err != nil {
		return nil, nil, err
	}
	runner := &action.Runner{Client: client, Mapper: mapper, Scripts: library.WithFallback(customizations.Library())}
	return runner, obj.(*unstructured.Unstructured), nil
}
