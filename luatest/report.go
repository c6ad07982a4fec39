package luatest

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
)

// A Report is the results of a run.
type Report struct {
	Results        []Result
	Passed, Failed int
	// Coverage has an entry for each script that compiles, if coverage was measured.
	Coverage []Coverage
	// Updated lists the files that Options.Update rewrote.
	Updated []string
}

// A Result is the result of a case, or a failure of an entire suite or script.
type Result struct {
	Name string
	File string
	Line int
	// Failure is empty for a case that passed.
	Failure string
	// Warnings describe results that are probably unintended. They do not fail the case.
	Warnings []string
	// Printed is the start of what the script printed.
	Printed  string
	Duration time.Duration
}

// Coverage is how much of one script ran. A line counts if a statement starts on
// it, and is missed if any such statement never ran.
type Coverage struct {
	Script, File string
	Lines        int
	Missed       []int
}

func (r *Report) add(results ...Result) {
	for _, result := range results {
		if result.Failed() {
			r.Failed++
		} else {
			r.Passed++
		}
	}
	r.Results = append(r.Results, results...)
}

// measureCoverage adds the coverage to report, and a failure for each script below MinCoverage.
func (r *runner) measureCoverage(report *Report) {
	for _, script := range r.scripts.listScripts() {
		lines, missed, err := r.coverage.GetLineCoverage(script)
		if err != nil {
			report.add(Result{Name: script.Name + "/coverage", File: script.File, Line: script.Offset, Failure: formatScriptError(err, script)})
			continue
		}
		c := Coverage{Script: script.Name, File: script.File, Lines: lines, Missed: missed}
		report.Coverage = append(report.Coverage, c)
		if computeCoveragePercent(lines, len(missed)) < r.MinCoverage {
			failure := fmt.Sprintf("coverage is below the minimum of %g%%: %s", r.MinCoverage, c)
			report.add(Result{Name: script.Name + "/coverage", File: script.File, Line: missed[0], Failure: failure})
		}
	}
}

// computeCoveragePercent rounds down, so that only full coverage is 100.0.
func computeCoveragePercent(lines, missed int) float64 {
	if lines == 0 {
		return 100
	}
	return math.Floor(float64(1000*(lines-missed))/float64(lines)) / 10
}

func (c Coverage) String() string {
	text := fmt.Sprintf("%.1f%% of %d lines", computeCoveragePercent(c.Lines, len(c.Missed)), c.Lines)
	separator := ", missed "
	for _, line := range c.Missed {
		text += separator + strconv.Itoa(line)
		separator = ", "
	}
	return text
}

// Failed reports whether the result is a failure.
func (r Result) Failed() bool { return r.Failure != "" }

// String formats the result, starting with its location as file:line. Control characters and CI commands from the input
// are escaped.
func (r Result) String() string {
	status := "ok"
	details := r.Failure
	if r.Failed() {
		status = "FAIL"
	}
	for _, warning := range r.Warnings {
		details += "\nwarning: " + terminal.Escape(warning)
	}
	for line := range strings.Lines(r.Printed) {
		details += "\nprinted: " + strings.TrimSuffix(line, "\n")
	}
	text := status + " " + r.Name
	if r.File != "" {
		text = formatLocation(r.File, r.Line) + ": " + text
	}
	text = terminal.Escape(text)
	for line := range strings.Lines(strings.TrimPrefix(details, "\n")) {
		text += "\n    " + escapeExceptTabs(strings.TrimSuffix(line, "\n"))
	}
	return text
}

// escapeExceptTabs keeps the tabs with which Lua's print separates its arguments.
func escapeExceptTabs(line string) string {
	columns := strings.Split(line, "\t")
	for index, column := range columns {
		columns[index] = terminal.Escape(column)
	}
	return strings.Join(columns, "\t")
}

func formatLocation(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// WriteText writes the failures, the warnings and the scripts that are not fully covered, or
// everything if verbose. The last line is "N passed, N failed".
func (r *Report) WriteText(w io.Writer, verbose bool) error {
	var out strings.Builder
	for _, result := range r.Results {
		if verbose || result.Failed() || len(result.Warnings) > 0 {
			fmt.Fprintln(&out, result)
		}
	}
	for _, file := range r.Updated {
		fmt.Fprintln(&out, "updated", terminal.Escape(file))
	}
	var lines, missed int
	for _, c := range r.Coverage {
		lines += c.Lines
		missed += len(c.Missed)
		name := c.Script
		if c.File != c.Script {
			name += " in " + c.File
		}
		if verbose || len(c.Missed) > 0 {
			fmt.Fprintf(&out, "%s: %s\n", terminal.Escape(name), c)
		}
	}
	if r.Coverage != nil {
		noun := "scripts"
		if len(r.Coverage) == 1 {
			noun = "script"
		}
		fmt.Fprintf(&out, "coverage: %.1f%% of %d lines in %d %s\n", computeCoveragePercent(lines, missed), lines, len(r.Coverage), noun)
	}
	fmt.Fprintf(&out, "%d passed, %d failed\n", r.Passed, r.Failed)
	_, err := io.WriteString(w, out.String())
	return err
}
