package graphloader

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// addPaths adds paths to the roots, and returns the top directory of their checkout.
func (l *Loader) addPaths(paths []string, stdin io.Reader) (string, error) {
	var rootPath string
	for _, name := range paths {
		root, relativePath, err := locatePath(name)
		switch {
		case err != nil:
			return "", err
		case root == "":
			contents, err := manifest.ReadContents(name, stdin)
			if err != nil {
				return "", err
			}
			l.input.Contents = manifest.Concat(l.input.Contents, contents)
		case rootPath != "" && root != rootPath:
			return "", fmt.Errorf("%s is not in %s: all paths must be in one Git repository, or below the working directory", name, rootPath)
		default:
			rootPath = root
			l.input.Paths = append(l.input.Paths, relativePath)
		}
	}
	if rootPath != "" {
		return rootPath, nil
	}
	rootPath, _, err := source.FindRoot(".")
	return rootPath, err
}

// locatePath returns the checkout of name and its path in it. root is empty for standard input, a pipe, or a file that is
// in no Git repository.
func locatePath(name string) (root, relativePath string, err error) {
	if name == "-" {
		return "", "", nil
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return "", "", err
	case info.IsDir():
		return source.FindRoot(name)
	case !info.Mode().IsRegular():
		return "", "", nil
	}
	name, err = filepath.EvalSymlinks(name)
	if err != nil {
		return "", "", err
	}
	root, directory, err := source.FindRoot(filepath.Dir(name))
	if err != nil || !isWorkTree(root) {
		return "", "", err
	}
	return root, path.Join(directory, filepath.Base(name)), nil
}

func isWorkTree(directory string) bool {
	_, err := os.Lstat(filepath.Join(directory, ".git"))
	return err == nil
}

func isSameFile(first, second string) bool {
	firstInfo, firstErr := os.Stat(first)
	secondInfo, secondErr := os.Stat(second)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}
