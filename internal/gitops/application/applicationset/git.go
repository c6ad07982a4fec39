package applicationset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/manifest"
)

// maxParameterFileSize limits a file that a Git generator reads, in bytes.
const maxParameterFileSize = 4 << 20

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        string            `json:"revision"`
	Directories     []pathPattern     `json:"directories"`
	Files           []pathPattern     `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
}

func (e *expansion) generateFromGit(generator gitGenerator) ([]parameterSet, error) {
	if len(generator.Directories) == 0 && len(generator.Files) == 0 {
		return nil, errors.New("it needs directories or files")
	}
	checkout, err := e.OpenRepository(generator.RepoURL, generator.Revision)
	if err != nil {
		return nil, err
	}
	generate := e.generateFromFiles
	if len(generator.Directories) > 0 {
		generate = e.generateFromDirectories
	}
	sets, err := generate(generator, checkout)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := e.addValues(set.values, generator.Values); err != nil {
			return nil, set.addOrigin(err)
		}
	}
	return sets, nil
}

func (e *expansion) generateFromDirectories(generator gitGenerator, checkout source.Checkout) ([]parameterSet, error) {
	directories, err := e.findDirectories(checkout, generator.Directories)
	if err != nil {
		return nil, err
	}
	var sets []parameterSet
	for _, directory := range directories {
		values := e.describePath(directory, "", generator.PathParamPrefix)
		sets = append(sets, parameterSet{values: values, files: []string{checkout.Prefix + directory}})
	}
	return sets, nil
}

func (e *expansion) generateFromFiles(generator gitGenerator, checkout source.Checkout) ([]parameterSet, error) {
	files, err := e.findFiles(checkout, generator.Files)
	if err != nil {
		return nil, err
	}
	var sets []parameterSet
	for _, file := range files {
		documents, err := readParameterFile(checkout, file)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			values := map[string]any{}
			maps.Copy(values, e.toParameters(document))
			maps.Copy(values, e.describePath(path.Dir(file), path.Base(file), generator.PathParamPrefix))
			sets = append(sets, parameterSet{values: values, files: []string{checkout.Prefix + file}})
		}
		if len(sets) > maxParameterSets {
			return nil, errTooManySets
		}
	}
	return sets, nil
}

// readParameterFile returns the mapping in a YAML or JSON file, or each mapping of its list. An empty file has one.
func readParameterFile(checkout source.Checkout, name string) ([]map[string]any, error) {
	position := manifest.Position{File: checkout.Prefix + name}
	file, err := checkout.FS.Open(name)
	if err != nil {
		return nil, position.Errorf("%v", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxParameterFileSize+1))
	if err != nil {
		return nil, position.Errorf("%v", err)
	}
	if len(data) > maxParameterFileSize {
		return nil, position.Errorf("the file is larger than the limit of %d MiB", maxParameterFileSize>>20)
	}
	if err := manifest.CheckIntegrity(position.File, data); err != nil {
		return nil, err
	}

	var content any
	if err := parseYAML(data, &content); err != nil {
		// ValidateYAML names the line, and causes that are invisible in an editor.
		return nil, cmp.Or(manifest.ValidateYAML(position.File, data), position.Errorf("%v", err))
	}
	if mapping, isMapping := content.(map[string]any); isMapping || content == nil {
		return []map[string]any{mapping}, nil
	}
	var documents []map[string]any
	if err := DecodeValue(content, &documents); err != nil {
		return nil, position.Errorf("the file must have a mapping or a list of mappings")
	}
	return documents, nil
}

// describePath returns the path parameters of a directory, or of the file with the name filename in it.
func (e *expansion) describePath(directory, filename, prefix string) map[string]any {
	fields := map[string]any{"basename": path.Base(directory), "basenameNormalized": normalizeName(path.Base(directory))}
	if filename != "" {
		fields["filename"] = filename
		fields["filenameNormalized"] = normalizeName(filename)
	}
	segments := strings.Split(directory, "/")
	if e.GoTemplate {
		fields["path"] = directory
		fields["segments"] = segments
		if prefix == "" {
			return map[string]any{"path": fields}
		}
		return map[string]any{prefix: map[string]any{"path": fields}}
	}

	key := strings.TrimPrefix(prefix+".path", ".")
	parameters := e.toParameters(map[string]any{key: fields})
	parameters[key] = directory
	for index, segment := range segments {
		parameters[fmt.Sprintf("%s[%d]", key, index)] = segment
	}
	return parameters
}
