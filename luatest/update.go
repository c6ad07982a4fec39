package luatest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

var crlf, lf = []byte("\r\n"), []byte("\n")

// An editor collects the file contents for updated expectations, one case at a time.
type editor struct {
	current *testCase
	all     []*testCase
	files   map[string][]byte
}

// updateExpectations records the actual result of each selected case as expected, and returns
// the files that it wrote. A case whose script failed still fails.
func updateExpectations(selected, all []*testCase) ([]string, error) {
	e := &editor{all: all, files: map[string][]byte{}}
	for _, c := range selected {
		if c.mismatch == nil {
			continue
		}
		e.current = c
		if err := c.check.updateExpectation(e, *c.mismatch); err != nil {
			c.result.Failure += "\nnot updated: " + err.Error()
		} else {
			c.result.Failure = ""
		}
	}

	written := slices.Sorted(maps.Keys(e.files))
	for _, file := range written {
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(file, e.files[file], 0o644); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// verifyUpdates runs each updated case again from its rewritten suite, so that it passes only if the recorded expectation holds.
func (r *runner) verifyUpdates(ctx context.Context, selected []*testCase) {
	reloaded := map[*suite]*suite{}
	for _, c := range selected {
		if c.mismatch == nil || c.result.Failed() {
			continue
		}
		if reloaded[c.suite] == nil {
			reloaded[c.suite] = readSuite(c.suite.file, r.ArgoCD)
		}
		rewritten := reloaded[c.suite]
		if len(rewritten.cases) != len(c.suite.cases) {
			c.result.Failure = fmt.Sprintf("the updated suite cannot be read: %v", rewritten.err)
			continue
		}
		updated := rewritten.cases[slices.Index(c.suite.cases, c)]
		r.runCase(ctx, updated, runWithResourceLimits)
		c.result = updated.result
	}
}

// matchLineEndings converts content to CRLF if the first line of original ends in CRLF.
func matchLineEndings(content, original []byte) []byte {
	firstLine, _, _ := bytes.Cut(original, lf)
	if bytes.HasSuffix(firstLine, []byte("\r")) {
		return bytes.ReplaceAll(content, lf, crlf)
	}
	return content
}

// setField changes a field of the case in its suite, and keeps the suite's comments.
func (e *editor) setField(key string, value any) error {
	s := e.current.suite
	entry := e.current.node
	if hasAnchor(&s.document) {
		return errors.New("the suite uses YAML anchors, so one change could affect several cases")
	}
	if err := decodeSingleNode(s.source, &yaml.Node{}, false); err != nil {
		return err // Rewriting the suite would drop its other documents.
	}
	node, err := toNode(value)
	if err != nil {
		return err
	}
	if i := findKeyIndex(entry, key); i >= 0 {
		copyComments(entry.Content[i+1], node)
		entry.Content[i+1] = node
	} else {
		entry.Content = append(entry.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
	}
	content, err := encodeYAML(&s.document)
	if err != nil {
		return err
	}
	e.files[s.file] = matchLineEndings(content, s.source)
	return nil
}

// writeExpectedOutput replaces a file of expected output that no other case depends on.
func (e *editor) writeExpectedOutput(outputPath string, value any) error {
	file := e.current.suite.resolvePath(outputPath)
	node, err := toNode(value)
	if err != nil {
		return err
	}
	content, err := encodeYAML(node)
	if err != nil {
		return err
	}
	if !filepath.IsLocal(filepath.Join("actions", outputPath)) {
		return fmt.Errorf("%s is outside the directory of the kind", file)
	}
	if filepath.Ext(file) == ".lua" || slices.Contains([]string{healthSuiteFile, actionSuiteFile}, filepath.Base(file)) {
		return fmt.Errorf("%s is a script or a suite", file)
	}
	for _, c := range e.all {
		if c.suite.resolvePath(c.input) == file {
			return fmt.Errorf("%s is also the input of %s", file, c.name())
		}
		other, isAction := c.check.(*actionCheck)
		if !isAction || c == e.current || c.suite.resolvePath(other.outputPath) != file {
			continue
		}
		if c.mismatch == nil || len(exactComparison.diff("", toGenericJSON(c.mismatch.value), toGenericJSON(e.current.mismatch.value))) > 0 {
			return fmt.Errorf("%s is also the expected output of %s", file, c.name())
		}
	}
	original, err := os.ReadFile(file)
	if err != nil {
		original = e.current.suite.source // A new file gets the line endings of its suite.
	}
	e.files[file] = matchLineEndings(content, original)
	return nil
}

// toNode converts value to YAML with the keys and key order of its JSON encoding. It uses yaml.v2, which quotes the
// strings that Argo CD would misparse as YAML 1.1, such as "on".
func toNode(value any) (*yaml.Node, error) {
	encoded, err := json.Marshal(map[string]any{"value": value})
	var ordered yamlv2.MapSlice
	if err == nil {
		err = yamlv2.Unmarshal(encoded, &ordered)
	}
	if err == nil {
		encoded, err = yamlv2.Marshal(ordered[0].Value)
	}
	var document yaml.Node
	if err := errors.Join(err, yaml.Unmarshal(encoded, &document)); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}

func encodeYAML(node *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.Bytes(), err
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

// copyComments recursively copies comments between the nodes at the same index.
func copyComments(from, to *yaml.Node) {
	to.HeadComment = from.HeadComment
	to.LineComment = from.LineComment
	to.FootComment = from.FootComment
	for i := range min(len(from.Content), len(to.Content)) {
		copyComments(from.Content[i], to.Content[i])
	}
}
