// Package luatest tests Argo CD resource customizations: health checks, action
// discovery and actions. It reads the suites that Argo CD's repository uses,
// health_test.yaml and actions/action_test.yaml, and needs no cluster.
//
// By default a script gets what it would get from argocd-cm in production, and
// its result must be exactly the expected one. [Options.ArgoCD] selects the
// looser rules of Argo CD's own tests.
package luatest

import (
	"context"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capstan-gitops/capstan/internal/argocd/lua"
)

// Options change how suites are run. The zero value is the strict default.
type Options struct {
	// ArgoCD applies the rules of Argo CD's own tests.
	ArgoCD bool
	// Controller reports a terminating object as Argo CD's controller does and its tests do not: as Progressing, unless its health
	// script sets deletionMessage.
	Controller bool
	// Installed treats each directory as a tree of <group>/<Kind> that is installed in argocd-cm. A script is then found only under
	// the exact kind of a fixture, never beside the suite.
	Installed bool
	// Run, if set, selects the cases whose name it matches.
	Run *regexp.Regexp
	// Coverage measures which lines of the scripts run.
	Coverage bool
	// MinCoverage is the percentage of each script's lines that must run. It implies Coverage.
	MinCoverage float64
	// Update rewrites the expectations that the scripts do not meet.
	Update bool
}

// Run runs the suites in and below the directories among paths. Any file among
// them is an argocd-cm ConfigMap, Helm values or an ArgoCD object, and the scripts
// in such files are then tested instead of those beside the suites.
//
// Test failures are in the report. An error means that the tests could not be run.
func Run(ctx context.Context, options Options, paths ...string) (*Report, error) {
	r := &runner{Options: options, started: time.Now()}
	if options.Coverage || options.MinCoverage > 0 {
		r.coverage = &lua.Coverage{}
	}
	suiteFiles, err := r.scripts.findSuites(paths, options.Installed)
	if err != nil {
		return nil, err
	}
	suites := make([]*suite, len(suiteFiles))
	runInParallel(len(suites), func(i int) { suites[i] = readSuite(suiteFiles[i], options.ArgoCD) })

	report := &Report{}
	var cases []*testCase
	for _, s := range suites {
		if s.err != nil {
			report.add(Result{Name: s.file, File: s.file, Line: s.errLine, Failure: s.err.Error()})
		}
		cases = append(cases, s.cases...)
	}
	selected := slices.DeleteFunc(slices.Clone(cases), func(c *testCase) bool {
		return options.Run != nil && !options.Run.MatchString(c.name())
	})
	r.runCases(ctx, selected)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if options.Update {
		report.Updated, err = updateExpectations(selected, cases)
		if err != nil {
			return nil, err
		}
		r.verifyUpdates(ctx, selected)
	}
	for _, c := range selected {
		report.add(c.result)
	}
	if options.Run == nil {
		report.add(r.findUntestedScripts(suites)...)
	}
	if len(report.Results) == 0 {
		report.add(Result{Name: "no tests", Failure: "no case of a " + healthSuiteFile + " or " + actionSuiteFile + " was found or selected"})
	}
	if r.coverage != nil {
		r.measureCoverage(report)
	}
	return report, nil
}

type runner struct {
	Options
	scripts  scriptFinder
	coverage *lua.Coverage
	started  time.Time
}

// runCases runs the cases in parallel with a short timeout. Those that time out are rerun serially, so that time and
// memory use can be attributed to one case.
func (r *runner) runCases(ctx context.Context, cases []*testCase) {
	pool := make(goroutinePool)
	defer close(pool)
	finished := make([]bool, len(cases))
	runInParallel(len(cases), func(i int) { finished[i] = r.runCase(ctx, cases[i], pool.runWithShortTimeout) })
	for i, c := range cases {
		if !finished[i] {
			r.runCase(ctx, c, runWithResourceLimits)
		}
	}
}

func runInParallel(count int, runItem func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				runItem(i)
			}
		})
	}
	workers.Wait()
}
