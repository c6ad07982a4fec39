package docs

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	linkTargetPattern  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingPattern     = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	punctuationPattern = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	for _, name := range listFiles(t, ".", ".md") {
		text := codeSpanPattern.ReplaceAllString(readMarkdown(t, name), "")
		for _, link := range listMatches(linkTargetPattern, text) {
			if !strings.Contains(link, ":") {
				assertLinkResolves(t, name, link)
			}
		}
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	_, manual, _ := strings.Cut(readMarkdown(t, "README.md"), "\n## Manual\n")
	links := listMatches(linkTargetPattern, manual)
	for _, name := range listFiles(t, "docs", ".md") {
		if !slices.Contains(links, name) {
			t.Errorf("the section Manual of README.md has no link to %s", name)
		}
	}
}

func assertLinkResolves(t *testing.T, source, link string) {
	t.Helper()
	relativePath, anchor, hasAnchor := strings.Cut(link, "#")
	target := source
	if relativePath != "" {
		target = path.Join(path.Dir(source), relativePath)
	}
	_, err := fs.Stat(repository, target)
	if err != nil {
		t.Errorf("%s: link %s: %v", source, link, err)
	} else if hasAnchor && !slices.Contains(listAnchors(readMarkdown(t, target)), anchor) {
		t.Errorf("%s: link %s: %s has no heading with the anchor %q", source, link, target, anchor)
	}
}

// listAnchors returns the anchors that GitHub generates for the headings. A repeated one gets the suffix -1, -2 and so on.
func listAnchors(markdown string) []string {
	var anchors []string
	counts := map[string]int{}
	for _, heading := range listMatches(headingPattern, markdown) {
		text := strings.ToLower(linkTargetPattern.ReplaceAllString(heading, ""))
		slug := strings.ReplaceAll(punctuationPattern.ReplaceAllString(text, ""), " ", "-")
		anchor := slug
		if counts[slug] > 0 {
			anchor = fmt.Sprintf("%s-%d", slug, counts[slug])
		}
		counts[slug]++
		anchors = append(anchors, anchor)
	}
	return anchors
}
