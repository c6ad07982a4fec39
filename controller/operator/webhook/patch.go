package webhook

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"gomodules.xyz/jsonpatch/v2"
)

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// createPatch returns the JSON Patch that turns the object before into after. A mutation copies the text of each value that it does
// not change, so comparing text skips most of the object. jsonpatch.CreatePatch would decode all of both.
func createPatch(before, after []byte) []jsonpatch.Operation {
	return appendOperations(nil, "", gjson.ParseBytes(before), gjson.ParseBytes(after))
}

func appendOperations(patch []jsonpatch.Operation, path string, before, after gjson.Result) []jsonpatch.Operation {
	switch {
	case before.Raw == after.Raw:
		return patch
	case !after.Exists():
		return append(patch, jsonpatch.NewOperation("remove", path, nil))
	case !before.IsObject() || !after.IsObject():
		// For a member of an object, add also replaces.
		return append(patch, jsonpatch.NewOperation("add", path, json.RawMessage(after.Raw)))
	}

	remaining := before.Map()
	for key, value := range after.ForEach {
		patch = appendOperations(patch, path+"/"+pointerEscaper.Replace(key.Str), remaining[key.Str], value)
		delete(remaining, key.Str)
	}
	for key, value := range remaining {
		patch = appendOperations(patch, path+"/"+pointerEscaper.Replace(key), value, gjson.Result{})
	}
	return patch
}
