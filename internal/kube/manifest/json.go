package manifest

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// isJSON reports whether data is one or more JSON values. Most JSON is also
// YAML, but a stream of values and an escaped surrogate pair are not.
func isJSON(data []byte) bool {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || data[0] != '{' && data[0] != '[' {
		return false
	}
	// The decoder reads a bytes.Buffer without copying it. Duplicate keys are reported later, with their line.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		if _, err := decoder.ReadValue(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// readJSON converts valid JSON to YAML nodes, so that both formats have the same validation.
func (f *fileParser) readJSON(data []byte) error {
	reader := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	reader.UseNumber()
	for reader.More() {
		node, err := reader.readNode()
		if err != nil {
			return Position{File: f.name, Line: reader.line}.Errorf("invalid JSON: %v", err)
		}
		if err := f.addDocument(node); err != nil {
			return err
		}
	}
	return nil
}

type jsonReader struct {
	*json.Decoder
	data   []byte
	offset int64
	line   int // the line at offset
}

func (r *jsonReader) readNode() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.data[r.offset:r.InputOffset()], []byte("\n"))
	r.offset = r.InputOffset()

	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case nil:
		node.Tag = "!!null"
	case string:
		node.Tag = "!!str"
		node.Style = yaml.DoubleQuotedStyle
		node.Value = token
	case bool, json.Number:
		node.Value = fmt.Sprint(token)
		node.Tag = node.ShortTag()
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.More() {
			child, err := r.readNode()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.Token() // the closing bracket
	}
	return node, err
}
