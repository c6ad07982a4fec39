package source

import (
	"os"
	"path/filepath"
)

// FindRoot returns the directory that a build of dir may read, and the path of dir relative to it. root is the first
// of these that contains dir: a Git work tree, the working directory, dir itself.
func FindRoot(dir string) (root, path string, err error) {
	dir, err = resolveRealPath(dir)
	if err != nil {
		return "", "", err
	}
	root, found := findWorkTree(dir)
	if !found {
		root, err = resolveRealPath(".")
		if err != nil {
			return "", "", err
		}
	}
	path, err = filepath.Rel(root, dir)
	if err == nil && filepath.IsLocal(path) {
		return root, filepath.ToSlash(path), nil
	}
	return dir, ".", nil
}

// findWorkTree returns dir or its nearest ancestor that contains .git.
func findWorkTree(dir string) (string, bool) {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}

func resolveRealPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}
