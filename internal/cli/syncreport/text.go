// Package syncreport prints the progress and the result of a sync, as text or as JSON.
package syncreport

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
)

// waitingLineInterval is the minimum time between two "waiting" lines, for each object after the first that is not ready.
const waitingLineInterval = 100 * time.Millisecond

var dryRunVerbs = map[syncer.Action]string{syncer.Created: "create", syncer.Updated: "update", syncer.Pruned: "prune", syncer.Kept: "keep"}

// TextPrinter is a syncer.Observer that prints progress and results as text.
type TextPrinter struct {
	Out io.Writer

	heading         string
	lastSummary     syncer.Summary
	lastWaitingTime time.Time
	writeCounts     map[syncer.Action]int
}

// OnWrite prints the write under the heading of its wave.
func (p *TextPrinter) OnWrite(object syncer.Object) {
	if p.writeCounts == nil {
		p.writeCounts = map[syncer.Action]int{}
	}
	p.writeCounts[object.Action]++
	p.printLine(object.Wave, strings.ToLower(string(object.Action)), object.Key.String())
}

// OnReport prints what a Progressing sync waits for, or the result of a completed one, if that changed.
func (p *TextPrinter) OnReport(report syncer.Report) {
	if report.ReleasedTo != "" {
		p.printRelease(report)
		return
	}
	if report.Summary() == p.lastSummary && (len(p.writeCounts) == 0 || report.State == syncer.Progressing) {
		return
	}
	if report.State != syncer.Progressing {
		p.lastSummary = report.Summary()
		p.printResult(report)
		return
	}
	// Rate-limit these lines: during a burst of events, the first object that is not ready changes with each one.
	notReady := report.ListNotReady()
	if len(notReady) > 0 && time.Since(p.lastWaitingTime) > time.Duration(len(notReady)-1)*waitingLineInterval {
		p.lastSummary = report.Summary()
		p.lastWaitingTime = time.Now()
		p.printLine(notReady[0].Wave, "waiting", syncer.SummarizeObjects(notReady))
	}
}

func (p *TextPrinter) printResult(report syncer.Report) {
	counts := map[syncer.Action]int{}
	uncheckedCount := 0
	for _, object := range report.Objects {
		counts[object.Action]++
		if object.Unchecked {
			uncheckedCount++
		}
		switch {
		case object.State == syncer.Failed:
			p.printLine(object.Wave, "failed", object.String())
		case object.State == syncer.Progressing:
			p.printLine(object.Wave, "waiting", object.String())
		case report.DryRun && object.Action != syncer.Unchanged:
			p.printLine(object.Wave, dryRunVerbs[object.Action], object.String())
		case object.Action == syncer.Kept:
			p.printLine(object.Wave, "kept", object.String())
		case object.Message != "":
			p.printLine(object.Wave, "note", object.String())
		}
		for line := range strings.Lines(object.Diff) {
			fmt.Fprintln(p.Out, "   ", terminal.Escape(strings.TrimSuffix(line, "\n")))
		}
	}
	p.printWarnings(report)
	p.printTotals(report, counts, uncheckedCount)
	p.heading = ""
	p.writeCounts = nil
}

func (p *TextPrinter) printTotals(report syncer.Report, counts map[syncer.Action]int, uncheckedCount int) {
	switch {
	case report.DryRun:
		fmt.Fprintf(p.Out, "Dry run of %s at %.7s: %d to create, %d to update, %d to prune, %d unchanged",
			report.Name, report.Revision,
			counts[syncer.Created], counts[syncer.Updated], counts[syncer.Pruned], counts[syncer.Unchanged])
		if uncheckedCount > 0 {
			fmt.Fprintf(p.Out, "; %d unchecked", uncheckedCount)
		}
		fmt.Fprintln(p.Out)
	case report.Sync == syncer.SyncUnknown && report.State == syncer.Failed:
		fmt.Fprintf(p.Out, "Sync of %s failed:\n", report.Name)
		for line := range strings.Lines(report.Message) {
			fmt.Fprintln(p.Out, " ", terminal.Escape(strings.TrimSuffix(line, "\n")))
		}
	default:
		fmt.Fprintf(p.Out, "Sync of %s at %.7s %s: %s, %s; %d created, %d updated, %d pruned, %d unchanged\n",
			report.Name, report.Revision, strings.ToLower(string(report.State)), report.Sync, report.Health,
			p.writeCounts[syncer.Created], p.writeCounts[syncer.Updated], p.writeCounts[syncer.Pruned], counts[syncer.Unchanged])
	}
}

func (p *TextPrinter) printWarnings(report syncer.Report) {
	for _, warning := range report.Warnings {
		fmt.Fprintln(p.Out, "warning:", terminal.Escape(warning))
	}
}

func (p *TextPrinter) printRelease(report syncer.Report) {
	title := "Release"
	verb := "released"
	countLabel := "released"
	if report.DryRun {
		title = "Dry run of the release"
		verb = "release"
		countLabel = "to release"
	}
	releasedCount := 0
	for _, object := range report.Objects {
		switch {
		case object.State == syncer.Failed:
			fmt.Fprintf(p.Out, "  %-8s %s\n", "failed", terminal.Escape(object.String()))
		case object.Action == syncer.Released:
			releasedCount++
			fmt.Fprintf(p.Out, "  %-8s %s\n", verb, terminal.Escape(object.String()))
		}
	}
	p.printWarnings(report)
	fmt.Fprintf(p.Out, "%s of %s to %s %s: %d %s\n",
		title, report.Name, terminal.Escape(report.ReleasedTo), strings.ToLower(string(report.State)), releasedCount, countLabel)
}

func (p *TextPrinter) printLine(wave, verb, text string) {
	if wave == "" {
		wave = "no longer in Git"
	}
	if wave != p.heading {
		p.heading = wave
		fmt.Fprintln(p.Out, wave)
	}
	fmt.Fprintf(p.Out, "  %-8s %s\n", verb, terminal.Escape(text))
}
