package manifest

import (
	"encoding/base64"
	"fmt"
)

// FoldStringData moves the stringData of secret, the top-level fields of a Secret, into its data. The API server does the same,
// but records no owner for those keys of data, so an apply could neither remove one nor detect that it changed.
//
// A null value becomes "", and empty data is removed. Nested maps are replaced, not modified.
// Unlike the API server's, the error for a value that is not a string does not quote the value.
func FoldStringData(secret map[string]any) error {
	data := map[string]any{}
	for _, field := range []string{"data", "stringData"} {
		entries, isMap := secret[field].(map[string]any)
		if !isMap && secret[field] != nil {
			return fmt.Errorf("%s must be a mapping", field)
		}
		for key, value := range entries {
			text, isString := value.(string)
			if !isString && value != nil {
				return fmt.Errorf("the value of %q in %s must be a string: put it in quotes", key, field)
			}
			if field == "stringData" {
				text = base64.StdEncoding.EncodeToString([]byte(text))
			}
			data[key] = text
		}
	}

	delete(secret, "stringData")
	delete(secret, "data")
	if len(data) > 0 {
		secret["data"] = data
	}
	return nil
}
