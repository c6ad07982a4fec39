// Luatest tests Argo CD health checks and actions, without Argo CD or a cluster.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/spf13/pflag"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/kube/memorylimit"
	"github.com/capstan-gitops/capstan/internal/version"
	"github.com/capstan-gitops/capstan/luatest"
)

const usage = `Test Argo CD health checks and actions against their suites.

Usage:
  luatest [flags] [DIR...] [FILE...]
  luatest --init GROUP/KIND [DIR]

Each DIR is searched for health_test.yaml and action_test.yaml; the default is
the working directory. A FILE is argocd-cm, Helm values or an ArgoCD object: its
scripts are tested instead of those beside the suites.

Examples:
  luatest --init example.com/Widget resource_customizations
  luatest --min-coverage 100 resource_customizations
  luatest --run 'Tenant/cordon' resource_customizations
  luatest values.yaml tests/
  luatest --argocd argo-cd/resource_customizations

Exit status: 0 all passed, 1 a test failed, 2 the tests could not be run.

Flags:
`

func main() {
	// A run is short and has a small live heap, so garbage collection at the default GOGC would take much of its time.
	memorylimit.ApplyWithGCPercent(400)
	passed, err := run(os.Args[1:], os.Stdout)
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "luatest:", terminal.FormatError(err))
		os.Exit(2)
	case !passed:
		os.Exit(1)
	}
}

func run(args []string, out io.Writer) (passed bool, err error) {
	var options luatest.Options
	flags := pflag.NewFlagSet("luatest", pflag.ContinueOnError)
	flags.BoolVar(&options.ArgoCD, "argocd", false, "apply the less strict rules of Argo CD's own tests")
	flags.BoolVar(&options.Controller, "controller", false, "report the health of terminating objects as Argo CD's controller does")
	flags.BoolVar(&options.Coverage, "coverage", false, "list the lines that no case runs")
	flags.Float64Var(&options.MinCoverage, "min-coverage", 0, "fail each script whose line coverage is below this `percentage`")
	flags.BoolVar(&options.Update, "update", false, "record the scripts' results as the expectations")
	flags.Func("run", "run only the cases whose name matches this `regex`", func(text string) (err error) {
		options.Run, err = regexp.Compile(text)
		return err
	})
	initKind := flags.String("init", "", "write a health check for this `GROUP/KIND` with a suite and fixtures, and run no tests")
	junit := flags.String("junit", "", "also write the results to this `file` as JUnit XML")
	verbose := flags.BoolP("verbose", "v", false, "list every case and script")
	showVersion := flags.Bool("version", false, "print the version")
	flags.Usage = func() { fmt.Fprint(out, usage, flags.FlagUsages()) }
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	if *showVersion {
		_, err := fmt.Fprintln(out, "luatest version", version.String())
		return true, err
	}
	if inRange := options.MinCoverage >= 0 && options.MinCoverage <= 100; !inRange {
		return false, errors.New("--min-coverage must be from 0 to 100")
	}
	paths := flags.Args()
	if len(paths) == 0 {
		paths = []string{"."}
	}
	if flags.Changed("init") {
		if flags.NFlag() > 1 || len(paths) > 1 {
			return false, errors.New("--init takes at most one directory and no other flag")
		}
		return true, writeScaffold(paths[0], *initKind, out)
	}

	report, err := luatest.Run(context.Background(), options, paths...)
	if err != nil {
		return false, err
	}
	if err := report.WriteText(out, *verbose); err != nil {
		return false, err
	}
	if *junit != "" {
		var xml bytes.Buffer
		if err := errors.Join(report.WriteJUnit(&xml), os.WriteFile(*junit, xml.Bytes(), 0o644)); err != nil {
			return false, err
		}
	}
	return report.Failed == 0, nil
}

func writeScaffold(root, kind string, out io.Writer) error {
	files, err := luatest.WriteScaffold(root, kind)
	for _, file := range files {
		fmt.Fprintln(out, "created", terminal.Escape(file))
	}
	return err
}
