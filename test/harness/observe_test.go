package harness

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAuditSkipsPartialRecords(t *testing.T) {
	const record = `{"verb": "get", "objectRef": {"resource": "pods"}, "responseStatus": {"code": 200}}` + "\n"
	path := filepath.Join(t.TempDir(), "audit.log")
	Must(t, os.WriteFile(path, []byte(record+record+record[:9]), 0o600))
	for offset, expected := range map[int]int{0: 2, 9: 1, len(record): 1, len(record) + 9: 0, 2*len(record) + 9: 0} {
		if actual := (AuditCursor{path, int64(offset)}).ReadRequests(t); len(actual) != expected {
			t.Errorf("from byte %d: got %d requests, expected %d", offset, len(actual), expected)
		}
	}
}
