package application

import (
	"path"
	"regexp"
	"strings"
)

var (
	// Both patterns capture the host and the path.
	urlPattern = regexp.MustCompile(`^[a-z+]+://(?:[^/]*@)?(\[[^]]*\]|[^/:]*)(?::(?:\d+(?:/|$))?)?(.*)$`)
	scpPattern = regexp.MustCompile(`^(?:[^/]*@)?([^/:]+):(.*)$`)

	// hostingAliases rewrite the alternative addresses that hosting services give to one repository.
	hostingAliases = []struct {
		pattern     *regexp.Regexp
		replacement string
	}{
		{regexp.MustCompile(`^(?:www|ssh|altssh)\.`), ""},
		{regexp.MustCompile(`^(?:vs-ssh\.visualstudio\.com|dev\.azure\.com)/v3/`), "dev.azure.com/"},
		{regexp.MustCompile(`^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?`), "dev.azure.com/$1/"},
		{regexp.MustCompile(`^(dev\.azure\.com/[^/]+)/_git/([^/]+)$`), "$1/$2/$2"},
		{regexp.MustCompile(`/_git/`), "/"},
		{regexp.MustCompile(`^([^/]+)/scm/([^/]+/[^/]+)$`), "$1/$2"}, // Bitbucket Data Center over HTTPS
	}
)

// normalizeURL returns a string that is equal for the addresses of one repository. It ignores the protocol, the user, the
// port, case and the suffix ".git", in which a remote and an Application's source commonly differ.
func normalizeURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	parts := urlPattern.FindStringSubmatch(url)
	if parts == nil {
		parts = scpPattern.FindStringSubmatch(url)
	}
	if parts != nil {
		url = parts[1] + "/" + parts[2]
	}
	url = strings.TrimSuffix(strings.TrimSuffix(path.Clean(url), ".git"), "/")
	for _, alias := range hostingAliases {
		url = alias.pattern.ReplaceAllString(url, alias.replacement)
	}
	return url
}
