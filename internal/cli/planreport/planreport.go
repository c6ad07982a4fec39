// Package planreport formats the report of `capstan plan` as text, JSON or Markdown.
// Every format escapes the names and messages that come from manifests.
package planreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/cli/table"
	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/application"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
)

// Formats maps each value of --output to its formatter.
var Formats = map[string]func(*plan.Report) string{"text": FormatText, "json": FormatJSON, "markdown": FormatMarkdown}

// FormatText prints the errors and the summary last, so that they remain visible in a terminal.
func FormatText(report *plan.Report) string {
	sections := slices.Concat(
		[]*section{buildObjectSection(report), buildApplicationSection(report)},
		buildStateSections(report.Tenants, report.Pools, report.Quotas),
		buildChangeSections(report.Changes),
	)
	var blocks []string
	for _, s := range sections {
		blocks = append(blocks, s.buildTable(report).Text())
	}

	var assumptions strings.Builder
	for _, assumption := range report.Assumptions {
		fmt.Fprintf(&assumptions, "assumed: %s\n", terminal.Escape(assumption))
	}
	var findings strings.Builder
	for _, source := range report.NotRendered {
		fmt.Fprintln(&findings, joinParts(source.Position.String(), "not rendered", source.Key.String(), source.Reason))
	}
	for _, severity := range []plan.Severity{plan.Unknown, plan.Warning, plan.Error} {
		for _, finding := range report.ListFindings(severity) {
			fmt.Fprintln(&findings, FormatFinding(finding))
		}
	}
	return table.JoinBlocks(append(blocks, assumptions.String(), findings.String(), report.Summary()+"\n")...)
}

// FormatFinding returns "file:line: severity: object: message", which editors and CI systems parse. It omits empty parts.
func FormatFinding(finding plan.Finding) string {
	text := finding.Message
	if finding.Application != "" {
		text += " (" + formatOrigin(finding.Origin) + ", cluster " + finding.Cluster + ")"
	} else if finding.Cluster != "" && finding.Cluster != application.LocalClusterName {
		text += " (cluster " + finding.Cluster + ")"
	}
	return joinParts(finding.Position.String(), string(finding.Severity), formatKey(finding), text)
}

func joinParts(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return terminal.Escape(strings.Join(parts, ": "))
}

func formatOrigin(origin plan.Origin) string {
	if len(origin.ValuesFiles) == 0 {
		return "Application " + origin.Application
	}
	return "Application " + origin.Application + ", values " + strings.Join(origin.ValuesFiles, " and ")
}

func formatKey(finding plan.Finding) string {
	if finding.Key == nil {
		return ""
	}
	return finding.Key.String()
}

// FormatJSON encodes the whole report. An empty list is [] and not null.
func FormatJSON(report *plan.Report) string {
	normalized := *report
	normalized.Findings = replaceNilSlice(report.Findings)
	normalized.Assumptions = replaceNilSlice(report.Assumptions)
	normalized.Tenants = replaceNilSlice(report.Tenants)
	normalized.Pools = replaceNilSlice(report.Pools)
	normalized.Quotas = replaceNilSlice(report.Quotas)
	normalized.Objects = replaceNilSlice(report.Objects)
	text, _ := terminal.FormatJSON(normalized) // Report has no type that can fail to encode.
	return text
}

func replaceNilSlice[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
