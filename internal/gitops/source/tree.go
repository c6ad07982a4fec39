package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

var errSubmodule = errors.New("Git submodules are not supported") //nolint:staticcheck // Git is a name.

// tree is an fs.FS of the files in a commit.
type tree struct {
	entries map[string]*entry
	objects *objectStore
}

// objectStore has the objects of one or more trees.
type objectStore struct {
	mu sync.Mutex // go-git's disk storage is not safe for concurrent use
	storer.EncodedObjectStorer
}

var _ interface {
	fs.ReadDirFS
	fs.ReadLinkFS
} = (*tree)(nil)

func newTree(objects *objectStore, root plumbing.Hash) (*tree, error) {
	t := &tree{objects: objects, entries: map[string]*entry{}}
	return t, t.addEntry(".", &entry{Name: ".", Mode: filemode.Dir, Hash: root})
}

func (t *tree) addEntry(name string, node *entry) error {
	const maxPathLength = 4096
	t.entries[name] = node
	if len(t.entries) > MaxFiles {
		return fmt.Errorf("the commit has more than the limit of %d files", MaxFiles)
	}
	if node.Mode != filemode.Dir {
		return nil
	}
	dir, err := object.GetTree(t.objects, node.Hash)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	for _, treeEntry := range dir.Entries {
		child := &entry{TreeEntry: treeEntry}
		childName := strings.TrimPrefix(name+"/"+treeEntry.Name, "./")
		if !fs.ValidPath(childName) || len(childName) > maxPathLength || t.entries[childName] != nil {
			return fmt.Errorf("the commit has an invalid path in %s", name)
		}
		node.children = append(node.children, fs.FileInfoToDirEntry(fileInfo{child}))
		if err := t.addEntry(childName, child); err != nil {
			return err
		}
	}
	slices.SortFunc(node.children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return nil
}

func (t *tree) Lstat(name string) (fs.FileInfo, error) {
	node, found := t.entries[name]
	if !found {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
	}
	if node.Mode == filemode.Submodule {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: errSubmodule}
	}
	return fileInfo{node}, nil
}

func (t *tree) ReadLink(name string) (string, error) {
	node, found := t.entries[name]
	if !found || node.Mode != filemode.Symlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.readBlob(node)
	return string(target), err
}

func (t *tree) resolveEntry(name string) (*entry, error) {
	resolved, err := resolveSymlinks(t, name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return t.entries[resolved], nil
}

func (t *tree) ReadDir(name string) ([]fs.DirEntry, error) {
	node, err := t.resolveEntry(name)
	if err != nil {
		return nil, err
	}
	return slices.Clone(node.children), nil
}

func (t *tree) Open(name string) (fs.File, error) {
	node, err := t.resolveEntry(name)
	if err != nil {
		return nil, err
	}
	var content []byte
	if node.Mode != filemode.Dir {
		content, err = t.readBlob(node)
	}
	return openFile{bytes.NewReader(content), fileInfo{node}}, err
}

// readBlob returns at most manifest.MaxFileSize+1 bytes of node, so that the caller can detect an oversized file.
func (t *tree) readBlob(node *entry) ([]byte, error) {
	t.objects.mu.Lock()
	defer t.objects.mu.Unlock()
	blob, err := t.objects.EncodedObject(plumbing.BlobObject, node.Hash)
	if err != nil {
		return nil, err
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(io.LimitReader(reader, manifest.MaxFileSize+1))
}

type entry struct {
	object.TreeEntry
	children []fs.DirEntry
}

// fileInfo implements fs.FileInfo for an entry. Size returns 0, because a tree does not record the sizes of its blobs.
type fileInfo struct{ *entry }

func (i fileInfo) Name() string       { return i.TreeEntry.Name }
func (i fileInfo) Size() int64        { return 0 }
func (i fileInfo) ModTime() time.Time { return time.Time{} }
func (i fileInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i fileInfo) Sys() any           { return nil }

func (i fileInfo) Mode() fs.FileMode {
	mode, _ := i.TreeEntry.Mode.ToOSFileMode() // An invalid mode yields 0, a regular file.
	return mode
}

type openFile struct {
	io.Reader
	info fileInfo
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f openFile) Close() error               { return nil }
