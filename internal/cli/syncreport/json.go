package syncreport

import (
	"encoding/json"
	"io"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
)

// JSONPrinter is a syncer.Observer that writes each changed report as one line of JSON.
type JSONPrinter struct {
	Out io.Writer
	// Progress includes the reports of a sync that is Progressing.
	Progress bool

	lastSummary syncer.Summary
	hasWrites   bool
}

// OnWrite makes the next report count as changed.
func (p *JSONPrinter) OnWrite(syncer.Object) {
	p.hasWrites = true
}

// OnReport writes report if its summary changed or an object was written since the last one.
func (p *JSONPrinter) OnReport(report syncer.Report) {
	if report.State == syncer.Progressing && !p.Progress {
		return
	}
	if !p.hasWrites && report.Summary() == p.lastSummary {
		return
	}

	p.lastSummary = report.Summary()
	p.hasWrites = false
	if report.Objects == nil {
		report.Objects = []syncer.Object{}
	}
	_ = json.NewEncoder(terminal.JSONWriter{Out: p.Out}).Encode(report) // A write to a closed pipe ends the process with SIGPIPE.
}
