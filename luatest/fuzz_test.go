package luatest_test

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/capstan-gitops/capstan/luatest"
)

// Every suite and fixture produces a report, and an update never increases the number of failures.
func FuzzSuites(f *testing.F) {
	health := passingFiles["health_test.yaml"]
	actions := passingFiles["actions/action_test.yaml"]
	f.Add(health, actions, widget)
	f.Add("tests:\n- &a {inputPath: widget.yaml, now: '2026-01-01T00:00:00Z'}\n- *a\n- <<: *a\n",
		strings.ReplaceAll(actions, `"2"`, `"3"`), widget)
	f.Add("useOpenLibs: true\ntests:\n- inputPath: widget.yaml # why\n",
		"actionTests: [{action: grow, inputPath: ../widget.yaml}]", "{kind: Widget, spec: {1: .inf}}")
	f.Fuzz(func(t *testing.T, health, actions, fixture string) {
		// Suites name files to read and to write, and those must stay in the test's directory.
		if strings.ContainsAny(strings.ReplaceAll(health+actions, " ../widget.yaml", ""), `/\`) || strings.Contains(health+actions, "!!binary") {
			return
		}
		setUpWorkDir(t, files{"health_test.yaml": health, "actions/action_test.yaml": actions, "widget.yaml": fixture})
		countFailures := func(options luatest.Options) (count int) {
			report, err := luatest.Run(t.Context(), options, currentDir...)
			if err != nil {
				t.Fatal(err)
			}
			var junit strings.Builder
			writeErr := errors.Join(report.WriteText(io.Discard, true), report.WriteJUnit(&junit))
			if writeErr != nil || xml.Unmarshal([]byte(junit.String()), new(struct{})) != nil {
				t.Fatalf("the report cannot be written:\n%s", &junit)
			}
			for _, result := range report.Results {
				if result.Failure != "" {
					count++
				}
			}
			return count
		}
		countFailures(luatest.Options{ArgoCD: true})
		before := countFailures(luatest.Options{})
		if _, err := luatest.Run(t.Context(), luatest.Options{Update: true}, currentDir...); err != nil {
			return
		}
		if after := countFailures(luatest.Options{}); after > before {
			t.Errorf("the update increased the failures from %d to %d", before, after)
		}
	})
}
