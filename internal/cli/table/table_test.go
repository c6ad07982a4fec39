package table_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capstan-gitops/capstan/internal/cli/table"
)

func TestFormatUsage(t *testing.T) {
	for name, tc := range map[string]struct{ used, limit, expected string }{
		"nothing used":              {"0", "10", "░░░░░░░░░░ 0 of 10"},
		"half":                      {"512Mi", "1Gi", "█████░░░░░ 512Mi of 1Gi"},
		"rounds up to one cell":     {"1m", "10", "█░░░░░░░░░ 1m of 10"},
		"rounds down to nine cells": {"9999m", "10", "█████████░ 9999m of 10"},
		"full":                      {"10000m", "10", "██████████ 10 of 10"},
		"over the limit":            {"55", "10", "██████████ 55 of 10, over the limit"},
		"a limit of zero":           {"0", "0", "░░░░░░░░░░ 0 of 0"},
		"over a zero limit":         {"1", "0", "██████████ 1 of 0, over the limit"},
		"negative usage":            {"-5", "10", "░░░░░░░░░░ -5 of 10"},
	} {
		t.Run(name, func(t *testing.T) {
			if actual := table.FormatUsage(resource.MustParse(tc.used), resource.MustParse(tc.limit)); actual != tc.expected {
				t.Errorf("FormatUsage returned %q, expected %q", actual, tc.expected)
			}
		})
	}
}

func TestTable(t *testing.T) {
	textTable := table.NewTable("NAME", "USED", "MESSAGE")
	if text := textTable.Text() + textTable.Markdown(); text != "" {
		t.Errorf("a table with no rows wrote %q", text)
	}
	textTable.AddRow("solar", "██░░░", "two\nlines\x1b[2J")
	textTable.AddRow("a")
	textTable.AddRow("b", "", "<b>|[x](y)")

	expectedText := `NAME   USED   MESSAGE
solar  ██░░░  two\nlines\x1b[2J
a
b             <b>|[x](y)
`
	if diff := cmp.Diff(expectedText, textTable.Text()); diff != "" {
		t.Errorf("Text (-expected +actual):\n%s", diff)
	}
	expectedMarkdown := `| NAME | USED | MESSAGE |
|---|---|---|
| solar | ██░░░ | two\\nlines\\x1b\[2J |
| a |  |  |
| b |  | \<b\>\|\[x\](y) |
`
	if diff := cmp.Diff(expectedMarkdown, textTable.Markdown()); diff != "" {
		t.Errorf("Markdown (-expected +actual):\n%s", diff)
	}
}
