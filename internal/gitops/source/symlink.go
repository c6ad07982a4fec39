package source

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

var errOutsideRepository = errors.New("the path leads outside the repository")

// resolveSymlinks returns name with all symbolic links resolved, or errOutsideRepository if the path leaves fsys.
func resolveSymlinks(fsys fs.FS, name string) (string, error) {
	const maxLinks = 40
	if path.IsAbs(name) {
		return "", errOutsideRepository
	}
	resolved := "."
	segments := strings.Split(name, "/")
	linkCount := 0
	for len(segments) > 0 {
		next := path.Join(resolved, segments[0])
		segments = segments[1:]
		if !fs.ValidPath(next) {
			return "", errOutsideRepository
		}
		info, err := fs.Lstat(fsys, next)
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return "", pathErr.Err
		}
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}

		linkCount++
		target, err := fs.ReadLink(fsys, next)
		switch {
		case err != nil:
			return "", err
		case path.IsAbs(target):
			return "", errOutsideRepository
		case linkCount > maxLinks:
			return "", errors.New("too many levels of symbolic links")
		}
		segments = append(strings.Split(target, "/"), segments...)
	}
	return resolved, nil
}
