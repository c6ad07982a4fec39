package manifest

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// maxParsedDataSize is the size in bytes above which a file that is not a manifest is skipped without being parsed.
// A syntax tree takes up to 50 times the size of its text.
const maxParsedDataSize = 1 << 20

// isLargeDataFile reports whether data is above maxParsedDataSize and contains no manifest. It builds no syntax tree.
func isLargeDataFile(data []byte) bool {
	if len(data) <= maxParsedDataSize {
		return false
	}
	if !isJSON(data) {
		return !bytes.Contains(data, []byte("apiVersion"))
	}
	found := false
	gjson.ForEachLine(string(data), func(document gjson.Result) bool {
		found = isJSONManifest(document)
		if document.IsArray() {
			document.ForEach(func(_, item gjson.Result) bool {
				found = isJSONManifest(item)
				return !found
			})
		}
		return !found
	})
	return !found
}

func isJSONManifest(value gjson.Result) bool {
	return value.IsObject() && hasManifestKeys(func(key string) bool { return value.Get(key).Exists() })
}
