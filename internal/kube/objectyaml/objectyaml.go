// Package objectyaml encodes objects as YAML.
package objectyaml

import (
	"encoding/json"
	"fmt"
	"regexp"

	"sigs.k8s.io/yaml"
)

// unprintablePattern matches the characters that encoding/json does not escape, and that YAML rejects or reads as a line break.
var unprintablePattern = regexp.MustCompile(`[\x7F-\x9F\x{FFFE}\x{FFFF}]`)

// Marshal is yaml.Marshal for any string that the API server can store. That function parses the JSON of value as YAML, and so
// fails on a control character such as DEL.
func Marshal(value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(unprintablePattern.ReplaceAllFunc(encoded, func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	}))
}
