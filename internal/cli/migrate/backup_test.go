package migrate

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// FuzzHelmValuesBackup checks that the values in Helm's record of a release are read back from the backup as they were.
func FuzzHelmValuesBackup(f *testing.F) {
	f.Add(`{"config": {"replicas": 2, "uid": 1000650000, "tag": "1.10", "tls": {"create": "no", "crt": " a\n b\n"}, "a": [null, 0.5]}}`)
	f.Add(`{"config": {"\u007f": "a\u0085b\u009f\uffff"}}`)
	f.Add(`{"config": null}`)
	f.Fuzz(func(t *testing.T, release string) {
		var compressed bytes.Buffer
		writer := gzip.NewWriter(&compressed)
		_, _ = writer.Write([]byte(release)) // Writing to a buffer cannot fail.
		_ = writer.Close()
		encode := base64.StdEncoding.EncodeToString
		data := map[string]any{"release": encode([]byte(encode(compressed.Bytes())))}
		record := &unstructured.Unstructured{Object: map[string]any{"data": data}}
		values, err := decodeHelmValues([]object{record})
		if err != nil || values == nil {
			return
		}
		path := filepath.Join(t.TempDir(), "values.yaml")
		if err := writeDocuments(path, []map[string]any{values}); err != nil {
			t.Fatal(err)
		}
		text, err := os.ReadFile(path)
		var actual map[string]any
		if err := errors.Join(err, yaml.Unmarshal(text, &actual)); err != nil {
			t.Fatalf("read %q: %v", text, err)
		}
		if diff := cmp.Diff(values, actual); diff != "" {
			t.Errorf("values (-record +backup):\n%s", diff)
		}
	})
}
