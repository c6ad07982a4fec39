package manifest

import (
	"bytes"
	"regexp"
)

const byteOrderMark = "\ufeff"

var (
	lfsPointer    = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\r?\n`)
	mergeConflict = regexp.MustCompile(`(?ms)^<{7} .*?^={7}\r?$.*?^>{7} `)
	documentBOM   = regexp.MustCompile(`(?m)^(---.*\n)` + byteOrderMark)
)

// CheckIntegrity returns an error if data, in any format, is a Git LFS pointer or has an unresolved merge conflict.
// Both can be valid YAML: a pointer is one scalar, and markers in a flow sequence become parts of its items.
func CheckIntegrity(name string, data []byte) error {
	if lfsPointer.Match(data) {
		return Position{File: name}.Errorf("the file is a Git LFS pointer, and LFS objects are not fetched: commit the content without LFS")
	}
	if !bytes.Contains(data, []byte("<<<<<<< ")) {
		return nil
	}
	if match := mergeConflict.FindIndex(data); match != nil {
		return getPosition(name, data, match[0]).Errorf("an unresolved merge conflict")
	}
	return nil
}

// removeDocumentBOMs removes the byte order mark after each "---" line. YAML allows one there, and kubectl and
// kustomize accept it. At the start of any other line it would become part of a key, so it is an error.
func removeDocumentBOMs(name string, data []byte) ([]byte, error) {
	const lineWithBOM = "\n" + byteOrderMark
	if !bytes.Contains(data, []byte(lineWithBOM)) {
		return data, nil
	}
	data = documentBOM.ReplaceAll(data, []byte("$1"))
	if offset := bytes.Index(data, []byte(lineWithBOM)); offset >= 0 {
		return nil, getPosition(name, data, offset+1).Errorf(misplacedBOMMessage)
	}
	return data, nil
}

const misplacedBOMMessage = "a byte order mark (U+FEFF) inside a document, as left by concatenating files: remove it"

// getPosition returns the position of the byte at offset in data.
func getPosition(name string, data []byte, offset int) Position {
	return Position{File: name, Line: 1 + bytes.Count(data[:offset], []byte("\n"))}
}
