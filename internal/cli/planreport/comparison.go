package planreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capstan-gitops/capstan/internal/cli/terminal"
	"github.com/capstan-gitops/capstan/internal/gitops/plan"
	"github.com/capstan-gitops/capstan/internal/kube/message"
)

// maxDiffObjectCount is the number of objects that the header of a hunk names.
const maxDiffObjectCount = 3

// formatComparison formats what differs from the base. Of the findings that the base has too, it lists only the errors.
func formatComparison(report *plan.Report) string {
	changes := report.Changes
	changeSections := slices.Concat(buildChangeSections(changes), buildStateSections(changes.Tenants, changes.Pools, changes.Quotas))
	for _, s := range changeSections {
		s.title = "" // The header of each table identifies it.
	}
	text := formatSections(report, maxContentBytes*2/3, slices.Concat(
		[]*section{
			buildFindingSection("New errors", listFindings(report, plan.Error, false)),
			buildFindingSection("Errors that the base has too", listFindings(report, plan.Error, true)),
			buildFindingSection("New warnings", listFindings(report, plan.Warning, false)),
			buildFindingSection("Newly unknown", listFindings(report, plan.Unknown, false)),
			buildNotRenderedSection(slices.DeleteFunc(slices.Clone(report.NotRendered), isUnchanged)),
		},
		changeSections,
	))
	text += "\n" + escapeText(message.Truncate(describeOmissions(report), maxCellBytes)) + "\n"
	return text + formatManifestDiff(report, maxContentBytes-len(text))
}

func listFindings(report *plan.Report, severity plan.Severity, inBase bool) []plan.Finding {
	return slices.DeleteFunc(report.ListFindings(severity), func(finding plan.Finding) bool { return finding.InBase != inBase })
}

func isUnchanged(source plan.NotRendered) bool { return source.InBase }

// describeOmissions counts what the comment omits because the base has it too.
func describeOmissions(report *plan.Report) string {
	text := "Compared with " + report.Changes.Base + "."
	if len(report.Changes.Manifests) == 0 {
		text += " No rendered manifest differs."
	}
	omittedCount := len(listFindings(report, plan.Warning, true)) + len(listFindings(report, plan.Unknown, true))
	if omittedCount > 0 {
		text += fmt.Sprintf(" Warnings and unknowns that the base has too are omitted (%d).", omittedCount)
	}
	var names []string
	for _, source := range report.NotRendered {
		if source.InBase {
			names = append(names, source.Key.String())
		}
	}
	if len(names) > 0 {
		text += " Not rendered in either, and so not checked: " + message.Join(slices.Compact(names), ", ", maxNameCount) + "."
	}
	return text
}

// formatManifestDiff returns a collapsed code block of about maxBytes at most.
// Every line in it begins with "@", "+" or "-", so no value can close the block.
func formatManifestDiff(report *plan.Report, maxBytes int) string {
	if len(report.Changes.Manifests) == 0 {
		return ""
	}
	lines := listDiffLines(report)
	var diff strings.Builder
	for index, line := range lines {
		line = message.Truncate(terminal.Escape(line), maxCellBytes)
		if diff.Len()+len(line) > maxBytes {
			fmt.Fprintf(&diff, "@@ %d more lines are in the JSON output @@\n", len(lines)-index)
			break
		}
		diff.WriteString(line + "\n")
	}
	const format = "\n<details><summary>Changed manifests: %d</summary>\n\n```diff\n%s```\n</details>\n"
	return fmt.Sprintf(format, len(report.Changes.Manifests), diff.String())
}

// listDiffLines returns a hunk for each distinct change. Objects of one kind that change in the same way share a hunk.
func listDiffLines(report *plan.Report) []string {
	var contents []string
	changesByContent := map[string][]plan.ManifestChange{}
	for _, change := range report.Changes.Manifests {
		content := strings.Join(append([]string{change.Kind, string(change.Action)}, change.Diff...), "\n")
		if changesByContent[content] == nil {
			contents = append(contents, content)
		}
		changesByContent[content] = append(changesByContent[content], change)
	}

	var lines []string
	for _, content := range contents {
		changes := changesByContent[content]
		names := make([]string, len(changes))
		for i, change := range changes {
			names[i] = change.String()
			if len(report.Clusters) > 1 {
				names[i] += " in " + change.Cluster
			}
		}
		action := strings.ToLower(string(changes[0].Action))
		lines = append(lines, fmt.Sprintf("@@ %s %s @@", action, message.Join(names, ", ", maxDiffObjectCount)))
		lines = append(lines, changes[0].Diff...)
	}
	return lines
}
