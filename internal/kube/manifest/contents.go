package manifest

import (
	"bytes"
	"errors"
	"io"

	"go.yaml.in/yaml/v3"
)

// Contents is the result of reading one or more files.
type Contents struct {
	Objects []Object
	// Skipped lists the files that could have been manifests and yielded no object. Such a file may be a damaged
	// manifest, so the caller must report it and must not conclude that its objects were removed.
	Skipped []SkippedFile
	// ValuesFiles lists the Helm values files that Objects were rendered with, in increasing precedence and without the
	// chart's own defaults. Each has the form of Position.File.
	ValuesFiles []string
	// IsBuilt is true for the output of a kustomization or a chart. If that has no objects, the path is not a mistake.
	IsBuilt bool
}

// Concat returns the contents of all parts, in order.
func Concat(parts ...Contents) Contents {
	combined := Contents{Skipped: ListSkipped(parts...)}
	for _, part := range parts {
		combined.Objects = append(combined.Objects, part.Objects...)
		combined.ValuesFiles = append(combined.ValuesFiles, part.ValuesFiles...)
		combined.IsBuilt = combined.IsBuilt || part.IsBuilt
	}
	return combined
}

// ListSkipped returns the skipped files of parts, in order and each once. Several parts may have read the same file.
func ListSkipped(parts ...Contents) []SkippedFile {
	var files []SkippedFile
	isListed := map[SkippedFile]bool{}
	for _, part := range parts {
		for _, file := range part.Skipped {
			if !isListed[file] {
				isListed[file] = true
				files = append(files, file)
			}
		}
	}
	return files
}

// SkippedFile is a file that yielded no object. Path has the form of Position.File.
type SkippedFile struct {
	Path   string
	Reason SkipReason
}

// SkipReason is why a file yielded no object.
type SkipReason string

// The reasons for skipping a file.
const (
	SkipEmpty       SkipReason = "it declares no objects"
	SkipEmptyPatch  SkipReason = "it is listed as a patch, but is empty"
	SkipEmptyValues SkipReason = "it is a values file of a chart, but is empty"
	SkipNotManifest SkipReason = "it has no apiVersion and kind"
	SkipChart       SkipReason = "it is a Helm chart below the path, and only a chart at the path itself is rendered"
	SkipSymlink     SkipReason = "it is a symbolic link to a directory or to an unreadable target"
)

// Message returns the warning for the file, without its path.
func (f SkippedFile) Message() string { return "the file is skipped: " + string(f.Reason) }

// IsEmpty reports whether data is valid YAML in which every document is empty.
func IsEmpty(data []byte) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		if document.Content[0].Tag != "!!null" {
			return false
		}
	}
}

func newSkippedContents(path string, reason SkipReason) Contents {
	return Contents{Skipped: []SkippedFile{{Path: path, Reason: reason}}}
}
