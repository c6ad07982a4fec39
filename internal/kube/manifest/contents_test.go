package manifest

import (
	"io/fs"
	"path"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestReadTreeReportsSkippedFiles(t *testing.T) {
	files := fstest.MapFS{
		"app/a.yaml":       {Data: []byte(manifestHeader)},
		"app/comment.yaml": {Data: []byte("# License\n---\n")},
		"app/error.json":   {Data: []byte(`{"message": "Not Found"}`)},
		"app/list.yaml":    {Data: []byte("apiVersion: v1\nkind: List\nitems:\n")},
		"app/README.md":    {Data: []byte("Text")},
		"app/.hidden.yaml": {},
		"app/LICENSE":      {Mode: fs.ModeSymlink, Data: []byte("README.md")},
		"app/base":         {Mode: fs.ModeSymlink, Data: []byte("../base")},
		"app/dangling":     {Mode: fs.ModeSymlink, Data: []byte("../absent")},
		"base/b.yaml":      {Data: []byte(manifestHeader)},
	}
	contents, err := readTree(files, "app", path.Clean)
	if err != nil || len(contents.Objects) != 1 {
		t.Fatalf("readTree returned %d objects and error %v, expected 1 object", len(contents.Objects), err)
	}
	expected := []SkippedFile{
		{"app/base", SkipSymlink}, {"app/dangling", SkipSymlink},
		{"app/comment.yaml", SkipEmpty}, {"app/error.json", SkipNotManifest}, {"app/list.yaml", SkipEmpty},
	}
	if diff := cmp.Diff(expected, contents.Skipped); diff != "" {
		t.Errorf("Skipped (-expected +actual):\n%s", diff)
	}
}

func TestParseConcatenatedFilesWithByteOrderMarks(t *testing.T) {
	objects, err := Parse("a.yaml", []byte("\ufeff"+manifestHeader+"---\r\n\ufeff"+manifestHeader+"data: {text: \"a\ufeffb\"}\n"))
	if err != nil || len(objects) != 2 || objects[1].Line != 6 {
		t.Fatalf("Parse returned %v and error %v, expected a second object on line 6", objects, err)
	}
	if diff := cmp.Diff(map[string]any{"text": "a\ufeffb"}, objects[1].Object["data"]); diff != "" {
		t.Errorf("data (-expected +actual):\n%s", diff)
	}
	for name, input := range map[string]string{
		"before the separator": manifestHeader + "\ufeff---\n" + manifestHeader,
		"without a separator":  manifestHeader + "\ufeff" + manifestHeader,
		"before a key":         manifestHeader + "\ufeffdata: {}\n",
		"within a line":        manifestHeader + "data: {}\ufeff" + manifestHeader,
	} {
		_, err := Parse("a.yaml", []byte(input))
		if err == nil || !strings.Contains(err.Error(), "a.yaml:5: a byte order mark") {
			t.Errorf("%s: error %v, expected the byte order mark on line 5", name, err)
		}
	}
}

func TestLargeDataFileIsSkippedInProportionalMemory(t *testing.T) {
	const maxBytesPerInputByte = 4
	const itemCount = 200_000
	jsonItems := strings.Repeat(`{"id": 1, "kind": "a*&", "ref": {"apiVersion": "v1", "kind": "A"}},`, itemCount)
	for name, text := range map[string]string{
		"JSON array":  "[" + jsonItems + "{}]",
		"JSON object": `{"apiVersion": "2.0", "rows": [` + jsonItems + "{}]}",
		"JSON Lines":  strings.Repeat(`{"id": 1, "tags": [1, 2, 3, 4, 5, 6]}`+"\n", itemCount),
		"YAML":        strings.Repeat("- {id: 1, kind: a}\n", itemCount),
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte(text)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			contents, err := new(Parser).ParseFile("data", data)
			limitErr := CheckLimits(data)
			runtime.ReadMemStats(&after)
			if err != nil || limitErr != nil || !cmp.Equal(contents, newSkippedContents("data", SkipNotManifest)) {
				t.Fatalf("result %v, errors %v and %v; expected a skipped file", contents, err, limitErr)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxBytesPerInputByte*uint64(len(data)) {
				t.Errorf("allocated %d bytes for an input of %d bytes", allocated, len(data))
			}
		})
	}
}

func TestLargeManifestIsNotSkipped(t *testing.T) {
	padding := strings.Repeat("\n", maxParsedDataSize)
	for name, tc := range map[string]struct{ input, expectedError string }{
		"YAML":                    {input: padding + manifestHeader},
		"JSON":                    {input: padding + jsonManifest},
		"JSON array":              {input: padding + "[" + jsonManifest + "]"},
		"JSON List":               {input: padding + `{"items": [` + jsonManifest + `], "apiVersion": "v1", "kind": "List"}`},
		"JSON after a data value": {input: `{"a": 1}` + padding + jsonManifest, expectedError: "has no apiVersion and kind"},
		"JSON without apiVersion": {input: padding + `{"kind": "A", "metadata": {}}`, expectedError: "needs an apiVersion"},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := Parse("a", []byte(tc.input))
			if tc.expectedError == "" && len(objects) != 1 {
				t.Errorf("Parse returned %d objects and error %v, expected 1 object", len(objects), err)
			}
			if tc.expectedError != "" && (err == nil || !strings.Contains(err.Error(), tc.expectedError)) {
				t.Errorf("error %v, expected %q", err, tc.expectedError)
			}
		})
	}
}
