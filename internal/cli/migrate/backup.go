package migrate

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/objectyaml"
)

// writeBackup writes a new directory that only the caller can read, since copies and Helm's records can be secret. The directory
// gets its final name only when it is complete.
func (t *takeover) writeBackup(ctx context.Context, _ []object) error {
	parent, err := filepath.Abs(t.BackupDir)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, ".incomplete-capsule-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := t.writeBackupFiles(ctx, dir); err != nil {
		return err
	}
	path := filepath.Join(parent, "capsule-backup-"+time.Now().UTC().Format("20060102-150405.000"))
	if err := os.Rename(dir, path); err != nil {
		return err
	}
	t.backupPath = path
	t.printLine("  wrote %s, which can contain Secrets", path)
	return nil
}

func (t *takeover) writeBackupFiles(ctx context.Context, dir string) error {
	definitions, err := listObjects(ctx, t.client, []schema.GroupVersionKind{definitionKind}, func(o object) bool {
		return slices.ContainsFunc(t.definitions, func(d *installedDefinition) bool { return d.Name == o.GetName() })
	})
	if err != nil {
		return err
	}
	hasTenant := func(o object) bool { return getOwningTenant(o) != "" }
	namespaces, err := listObjects(ctx, t.client, []schema.GroupVersionKind{namespaceKind}, hasTenant)
	if err != nil {
		return err
	}
	stored, err := listObjects(ctx, t.client, listServedKinds(t.definitions), matchAll)
	if err != nil {
		return err
	}
	copies, err := t.listManagedObjects(ctx, v1beta2.ManagedByReplications)
	if err != nil {
		return err
	}
	values, err := decodeHelmValues(t.helmRecords)
	if err != nil {
		return err
	}
	// The bindings must be applicable after the fence has deleted the originals.
	var bindings []object
	for _, binding := range t.bindings {
		bindings = append(bindings, syncorder.CopyForApply(binding))
	}
	errs := []error{
		writeDocuments(filepath.Join(dir, "crds.yaml"), definitions),
		writeDocuments(filepath.Join(dir, "objects.yaml"), slices.Concat(stored, namespaces)),
		writeDocuments(filepath.Join(dir, "copies.yaml"), copies),
		writeDocuments(filepath.Join(dir, "release.yaml"), slices.Concat(t.webhookConfigurations, t.listReleaseObjects())),
		writeDocuments(filepath.Join(dir, "bindings.yaml"), bindings),
	}
	if values != nil {
		errs = append(errs, writeDocuments(filepath.Join(dir, "values.yaml"), []map[string]any{values}))
	}
	return errors.Join(errs...)
}

// listServedKinds returns the kinds that Capstan serves. The check has found no object of the others.
func listServedKinds(definitions []*installedDefinition) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, d := range definitions {
		if d.shipped != nil {
			kinds = append(kinds, currentGroupVersion.WithKind(d.Spec.Names.Kind))
		}
	}
	return kinds
}

// writeDocuments writes a YAML stream, and flushes it to disk before the originals are deleted.
func writeDocuments[T any](path string, documents []T) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, document := range documents {
		content, err := objectyaml.Marshal(document)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(file, "---\n%s", content); err != nil {
			return err
		}
	}
	return file.Sync()
}

// decodeHelmValues returns what `helm get values` prints for the latest of records, or nil if there is none.
func decodeHelmValues(records []object) (map[string]any, error) {
	if len(records) == 0 {
		return nil, nil
	}
	getRevision := func(record object) int {
		revision, _ := strconv.Atoi(record.GetLabels()["version"])
		return revision
	}
	latest := slices.MaxFunc(records, func(a, b object) int { return getRevision(a) - getRevision(b) })
	encoded, _, _ := unstructured.NestedString(latest.Object, "data", "release")

	// Helm encodes the compressed JSON in base64, and the Secret encodes that again.
	compressed := base64.NewDecoder(base64.StdEncoding, base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	reader, err := gzip.NewReader(compressed)
	record := struct{ Config map[string]any }{Config: map[string]any{}}
	if err == nil {
		err = json.NewDecoder(reader).Decode(&record)
	}
	if err != nil {
		return nil, fmt.Errorf("decode Helm's %s: %w", describeObject(latest), err)
	}
	return record.Config, nil
}
