package applicationset

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

type pathPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// fileListKey identifies a directory of a checkout. Within one expansion, prefix identifies the checkout.
type fileListKey struct{ prefix, directory string }

// findFiles returns the sorted files that match patterns.
func (e *expansion) findFiles(checkout source.Checkout, patterns []pathPattern) ([]string, error) {
	files, err := e.listCandidateFiles(checkout, patterns)
	if err != nil {
		return nil, err
	}
	if e.NewGlobbing {
		return selectPaths(files, patterns, matchDoublestar), nil
	}
	return selectPaths(files, patterns, matchPathspec), nil
}

// findDirectories returns the sorted directories that match patterns. It omits those that Git would not store because
// they have no file, and hidden ones.
func (e *expansion) findDirectories(checkout source.Checkout, patterns []pathPattern) ([]string, error) {
	files, err := e.listCandidateFiles(checkout, patterns)
	if err != nil {
		return nil, err
	}
	directories := map[string]bool{}
	for file := range files {
		for directory := path.Dir(file); directory != "."; directory = path.Dir(directory) {
			if !strings.Contains("/"+directory, "/.") {
				directories[directory] = true
			}
		}
	}
	return selectPaths(directories, patterns, matchGlob), nil
}

// selectPaths returns the sorted names that match an including pattern and no excluding one.
func selectPaths(names map[string]bool, patterns []pathPattern, match func(pattern, name string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		isIncluded := false
		for _, pattern := range patterns {
			if !match(pattern.Path, name) {
				continue
			}
			if pattern.Exclude {
				return true
			}
			isIncluded = true
		}
		return !isIncluded
	})
}

// listCandidateFiles returns the files below the leading directories of patterns that have no wildcard.
func (e *expansion) listCandidateFiles(checkout source.Checkout, patterns []pathPattern) (map[string]bool, error) {
	candidates := map[string]bool{}
	for _, pattern := range patterns {
		directory := path.Clean(pattern.Path)
		for strings.ContainsAny(directory, `*?[{\`) {
			directory = path.Dir(directory)
		}
		if pattern.Exclude || !fs.ValidPath(directory) {
			continue
		}
		key := fileListKey{checkout.Prefix, directory}
		files, isCached := e.fileLists[key]
		if !isCached {
			var err error
			files, err = listFiles(checkout.FS, directory)
			if err != nil {
				return nil, err
			}
			e.fileLists[key] = files
		}
		for _, file := range files {
			candidates[file] = true
		}
	}
	return candidates, nil
}

func listFiles(fsys fs.FS, root string) ([]string, error) {
	var files []string
	err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			return nil
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && entry.Type()&^fs.ModeSymlink == 0:
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

// matchGlob reports whether name matches pattern. As in Argo CD, a malformed pattern matches nothing.
func matchGlob(pattern, name string) bool {
	isMatch, _ := path.Match(pattern, name)
	return isMatch
}

func matchDoublestar(pattern, name string) bool {
	isMatch, _ := doublestar.Match(path.Clean(pattern), name)
	return isMatch
}

// matchPathspec matches as `git ls-files` does: a wildcard also matches "/", and a directory matches the files below it.
func matchPathspec(pattern, name string) bool {
	pattern = path.Clean(pattern)
	if pattern == "." || strings.HasPrefix(name, pattern+"/") {
		return true
	}
	// A wildcard of path.Match never matches "/", so that is replaced by NUL in both the pattern and the name.
	pattern = strings.ReplaceAll(pattern, "[!", "[^")
	return matchGlob(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
}
