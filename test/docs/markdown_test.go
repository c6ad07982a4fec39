// Package docs checks the Markdown files: their links, their commands, and the reference pages against the source code.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const repositoryDirectory = "../.."

var repository = os.DirFS(repositoryDirectory)

var (
	fencedCodePattern = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpanPattern   = regexp.MustCompile("`([^`\n]+)`")
)

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// listFiles returns the files below directory whose names end in suffix, except those in hidden and build output directories.
func listFiles(t *testing.T, directory, suffix string) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(repository, directory, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name == "bin" || name == "dist" || strings.HasPrefix(path.Base(name), ".")):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(name, suffix):
			names = append(names, name)
		}
		return nil
	})
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files with the suffix %s in %s, error: %v", len(names), suffix, directory, err)
	}
	return names
}

// readMarkdown returns a Markdown file without its fenced code blocks.
func readMarkdown(t *testing.T, name string) string {
	t.Helper()
	return fencedCodePattern.ReplaceAllString(readFile(t, name), "")
}

// listMatches returns the first group of each match of pattern.
func listMatches(pattern *regexp.Regexp, text string) []string {
	var groups []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

// listTableKeys returns the code spans in the first column of each table whose first column is named header.
func listTableKeys(markdown, header string) []string {
	var keys []string
	for block := range strings.SplitSeq(markdown, "\n\n") {
		if !strings.HasPrefix(block, "| "+header+" |") {
			continue
		}
		for row := range strings.Lines(block) {
			cell, _, _ := strings.Cut(strings.TrimPrefix(row, "|"), "|")
			keys = append(keys, listMatches(codeSpanPattern, cell)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
