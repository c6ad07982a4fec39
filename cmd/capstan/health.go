package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	enginehealth "github.com/argoproj/argo-cd/gitops-engine/v3/pkg/health"
	"github.com/spf13/cobra"

	"github.com/capstan-gitops/capstan/internal/argocd/health"
	"github.com/capstan-gitops/capstan/internal/cli/table"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

func newHealthCommand() *cobra.Command {
	var files []string
	cmd := &cobra.Command{
		Use:   "health -f FILE|DIR|-",
		Short: "Evaluate the health of objects in files, as Argo CD would",
		Long: `Evaluates the health of objects in YAML or JSON, as Argo CD would with Capstan's health
checks installed. It needs no cluster.

The exit status is 1 if an object is Degraded, Missing or Unknown.
See docs/reference/health-and-actions.md.`,
		Example: `  kubectl get tenants,resourcepools -o yaml | capstan health -f -
  capstan health -f claim.yaml -o json
  capstan health -f dump/ --scripts argocd-cm.yaml`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringArrayVarP(&files, "filename", "f", nil, "a file, a directory, or - for standard input; may be repeated")
	loadScripts := addScriptsFlag(cmd)
	output := addOutputFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if len(files) == 0 {
			return errors.New("specify the objects with -f FILE, -f DIR or -f -")
		}
		library, err := loadScripts()
		if err != nil {
			return err
		}
		var objects []manifest.Object
		for _, file := range files {
			fileObjects, err := manifest.Read(file, cmd.InOrStdin())
			if err != nil {
				return err
			}
			objects = append(objects, fileObjects...)
		}
		if len(objects) == 0 {
			return fmt.Errorf("there is no Kubernetes object in %s", strings.Join(files, ", "))
		}
		return printHealth(cmd.OutOrStdout(), output, health.New(library), objects)
	}
	return cmd
}

type healthRow struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Status     string `json:"status"`
	Message    string `json:"message"`
}

func printHealth(out io.Writer, output *outputFlag, checker *health.Checker, objects []manifest.Object) error {
	var rows []healthRow
	textTable := table.NewTable("KIND", "NAMESPACE", "NAME", "HEALTH", "MESSAGE")
	unhealthyCount := 0
	for _, obj := range objects {
		result := checker.GetHealth(obj.Unstructured)
		if result == nil {
			result = &enginehealth.HealthStatus{Message: "This kind has no health check"}
		}
		if enginehealth.IsWorse(enginehealth.HealthStatusProgressing, result.Status) {
			unhealthyCount++
		}
		row := healthRow{obj.GetAPIVersion(), obj.GetKind(), obj.GetNamespace(), obj.GetName(), string(result.Status), result.Message}
		rows = append(rows, row)
		textTable.AddRow(row.Kind, row.Namespace, row.Name, row.Status, row.Message)
	}
	if err := output.printResult(out, rows, textTable.Text); err != nil || unhealthyCount == 0 {
		return err
	}
	return markAsFailure(fmt.Errorf("%d of %d Degraded, Missing or Unknown", unhealthyCount, len(rows)))
}
