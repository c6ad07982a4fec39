package chartrepo

import (
	"cmp"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

// FuzzIndex checks that FindArchive returns an absolute URL, and the version that was asked for or else the highest in the range.
func FuzzIndex(f *testing.F) {
	const index = "entries: {a: [{version: 1.0.0, urls: [a.tgz]}, {version: v1.2.0, urls: ['//b/a']}, {version: 2.0.0-rc.1, urls: [/a]}]}"
	f.Add(index, "")
	f.Add(index, ">=1.0 <2 || ~2.0.0-0")
	f.Add("entries: {a: [&a {version: latest, urls: ['oci://b/a']}, *a, {version: 1.0.0}, null]}", "latest")
	f.Fuzz(func(t *testing.T, text, constraint string) {
		index, err := FetchIndex(func(string) ([]byte, error) { return []byte(text), nil }, "https://charts.example.com/stable")
		if err != nil {
			return
		}
		archive, err := index.FindArchive("a", constraint)
		if err != nil {
			return
		}
		if scheme, _, _ := strings.Cut(archive.URLs[0], ":"); len(archive.URLs) != 1 || scheme == archive.URLs[0] {
			t.Errorf("the archive has the URLs %q, expected one with a scheme", archive.URLs)
		}
		if archive.Version == constraint {
			return
		}
		allowed, _ := semver.NewConstraint(cmp.Or(constraint, "*")) // FindArchive has parsed it.
		selected := semver.MustParse(archive.Version)
		for _, other := range index.entries["a"] {
			version, err := semver.NewVersion(other.Version)
			if !allowed.Check(selected) || err == nil && len(other.URLs) > 0 && allowed.Check(version) && version.GreaterThan(selected) {
				t.Errorf("%q selects %s although the index has %s", constraint, selected, other.Version)
			}
		}
	})
}
