package auditreport

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/capstan-gitops/capstan/internal/cli/table"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/kube/message"
	"github.com/capstan-gitops/capstan/internal/operator/audit"
)

// Formats maps each value of --output to its formatter.
var Formats = map[string]func(*Report) string{"text": formatText, "json": formatJSON, "markdown": formatMarkdown}

func formatText(r *Report) string {
	return table.JoinBlocks(r.buildFindingTable().Text(), r.buildUncheckedTable().Text(), r.formatSummary()+"\n")
}

func formatMarkdown(r *Report) string {
	tables := table.JoinBlocks(r.buildFindingTable().Markdown(), r.buildUncheckedTable().Markdown())
	return table.JoinBlocks("## capstan audit: "+r.formatSummary()+"\n", table.EscapeAutolinks(tables))
}

func formatJSON(r *Report) string {
	text, _ := terminal.FormatJSON(r) // It has only strings and integers.
	return text
}

// buildFindingTable returns a row for each finding. Only the first row of an object names it.
func (r *Report) buildFindingTable() *table.Table {
	t := table.NewTable("TENANT", "OBJECT", "PODS", "SEVERITY", "MESSAGE")
	for i, finding := range r.Findings {
		cells := []string{finding.Tenant, finding.String(), "", string(finding.Severity), finding.Message}
		if finding.Pods > 0 {
			cells[2] = strconv.Itoa(finding.Pods)
		}
		if i > 0 && r.Findings[i-1].Key == finding.Key {
			clear(cells[:3])
		}
		t.AddRow(cells...)
	}
	return t
}

func (r *Report) buildUncheckedTable() *table.Table {
	t := table.NewTable("NOT CHECKED", "CAUSE")
	for _, unchecked := range r.Unchecked {
		t.AddRow(unchecked.Resource, unchecked.Cause)
	}
	return t
}

// formatSummary counts the objects that have a finding of each severity.
func (r *Report) formatSummary() string {
	counts := []string{
		fmt.Sprintf("%d blocked", r.countObjects(audit.Blocked)),
		fmt.Sprintf("%d in violation", r.countObjects(audit.Violation)),
		fmt.Sprintf("%d audited", r.countObjects(audit.Audited)),
		fmt.Sprintf("%d unknown", r.countObjects(audit.Unknown)),
	}
	if len(r.Unchecked) > 0 {
		counts = append(counts, fmt.Sprintf("%d not checked", len(r.Unchecked)))
	}
	return fmt.Sprintf("%s, %s: %s",
		message.FormatCount(r.TenantCount, "tenant"), message.FormatCount(r.NamespaceCount, "namespace"), strings.Join(counts, ", "))
}
