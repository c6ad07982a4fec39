package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Read reads a file, the manifests below a directory, or stdin if name is "-".
func Read(name string, stdin io.Reader) ([]Object, error) {
	contents, err := ReadContents(name, stdin)
	return contents.Objects, err
}

// ReadContents is Read, and also returns the skipped files.
func ReadContents(name string, stdin io.Reader) (Contents, error) {
	if name == "-" {
		return new(Parser).parseReader("<stdin>", stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return Contents{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readTree(os.DirFS(name), ".", func(relativePath string) string { return filepath.Join(name, relativePath) })
	}
	return new(Parser).parseReader(name, file)
}

// ReadFile reads the file name in fsys, whatever its extension.
func ReadFile(fsys fs.FS, name string) (Contents, error) {
	return new(Parser).parsePath(fsys, name, name)
}

// readTree reads the .yaml, .yml and .json files in dir recursively, in lexical order. It ignores hidden files and directories,
// and reports symbolic links to directories as skipped. The error joins the first error of each file.
func readTree(fsys fs.FS, dir string, formatPath func(file string) string) (Contents, error) {
	files, skippedLinks, err := listManifestFiles(fsys, dir, formatPath)
	if err != nil {
		return Contents{}, err
	}
	contents, err := ParseFiles(files, func(parser *Parser, file string) (Contents, error) {
		return parser.parsePath(fsys, file, formatPath(file))
	})
	if err != nil {
		return Contents{}, err
	}
	contents.Skipped = append(skippedLinks, contents.Skipped...)
	return contents, nil
}

// ParseFiles calls parse for each of files in parallel, with one Parser, and concatenates the results in order.
// The error joins the error of each file.
func ParseFiles(files []string, parse func(parser *Parser, file string) (Contents, error)) (Contents, error) {
	var (
		parser  Parser
		workers errgroup.Group
		results = make([]Contents, len(files))
		errs    = make([]error, len(files))
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		if parser.totalSize.Load() > MaxTotalSize {
			break // The file that exceeded the limit has returned the error.
		}
		workers.Go(func() error {
			results[i], errs[i] = parse(&parser, file)
			return nil
		})
	}
	if err := errors.Join(workers.Wait(), errors.Join(errs...)); err != nil {
		return Contents{}, err
	}
	return Concat(results...), nil
}

func listManifestFiles(fsys fs.FS, dir string, formatPath func(string) string) (files []string, skippedLinks []SkippedFile, err error) {
	err = fs.WalkDir(fsys, dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHidden := file != dir && strings.HasPrefix(entry.Name(), ".")
		isFileOrSymlink := entry.Type()&^fs.ModeSymlink == 0
		extension := strings.ToLower(path.Ext(file))
		switch {
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden, !isFileOrSymlink:
			return nil
		case entry.Name() == "Chart.yaml":
			return Position{File: formatPath(file)}.Errorf("a Helm chart is not plain manifests: pass the output of `capstan render`")
		case extension == ".yaml", extension == ".yml", extension == ".json":
			files = append(files, file)
		case entry.Type() == fs.ModeSymlink && !IsRegularFile(fsys, file):
			skippedLinks = append(skippedLinks, SkippedFile{Path: formatPath(file), Reason: SkipSymlink})
		}
		return nil
	})
	return files, skippedLinks, err
}

// IsRegularFile reports whether name is a regular file, or a symbolic link to one.
func IsRegularFile(fsys fs.FS, name string) bool {
	info, err := fs.Stat(fsys, name)
	return err == nil && info.Mode().IsRegular()
}

func (p *Parser) parsePath(fsys fs.FS, filePath, displayName string) (Contents, error) {
	file, err := fsys.Open(filePath)
	if err != nil {
		return Contents{}, newReadError(displayName, err)
	}
	defer file.Close()
	return p.parseReader(displayName, file)
}

func (p *Parser) parseReader(name string, reader io.Reader) (Contents, error) {
	data, err := io.ReadAll(io.LimitReader(reader, MaxFileSize+1))
	if err != nil {
		return Contents{}, newReadError(name, err)
	}
	return p.ParseFile(name, data)
}

func newReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return Position{File: name}.Errorf("%v", err)
}
