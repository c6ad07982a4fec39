package syncer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

const (
	recordPrefix = "capstan-sync-"
	// maxScopesSize leaves 1 KiB of the 1 MiB limit of a ConfigMap for the other fields of a record.
	maxScopesSize = 1<<20 - 1<<10
)

var configMapKind = apiKind{schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, "configmaps", true}

// record is the state that a sync stores between runs, in a ConfigMap. Ownership is recorded on the objects, so losing
// the record can leave objects unpruned and rerun hooks, but never causes a wrong deletion.
type record struct {
	scopes       scopes // where the sync may have objects; stored before they are applied
	syncedDigest string // the digest of the last plan whose waves all finished
	runCount     int    // the number of finished plans, which distinguishes the runs of a hook
	// skipped has the path digests of the files that are known not to have declared any object that remains.
	skipped sets.Set[string]
}

// scopes maps kinds to namespaces. A cluster-scoped kind has the namespace "".
type scopes map[schema.GroupKind]sets.Set[string]

func (s scopes) add(key objectkey.Key) {
	if s[key.GroupKind()] == nil {
		s[key.GroupKind()] = sets.New[string]()
	}
	s[key.GroupKind()].Insert(key.Namespace)
}

func (s scopes) union(other scopes) scopes {
	merged := scopes{}
	maps.Copy(merged, s)
	for kind, namespaces := range other {
		merged[kind] = namespaces.Union(s[kind])
	}
	return merged
}

// String returns one line for each kind: its name, followed by its namespaces.
func (s scopes) String() string {
	var lines []string
	for kind, namespaces := range s {
		lines = append(lines, strings.TrimSpace(kind.String()+" "+strings.Join(sets.List(namespaces), " "))+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func parseScopes(text string) scopes {
	parsed := scopes{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 1 {
			parsed[schema.ParseGroupKind(fields[0])] = sets.New("")
		} else if len(fields) > 1 {
			parsed[schema.ParseGroupKind(fields[0])] = sets.New(fields[1:]...)
		}
	}
	return parsed
}

func (r record) toConfigMapData() map[string]any {
	scopesText := r.scopes.String()
	data := map[string]any{"scopes": scopesText, "synced": r.syncedDigest, "runs": strconv.Itoa(r.runCount)}
	if len(r.skipped) > 0 {
		data["skipped"] = formatPathDigests(r.skipped, maxScopesSize-len(scopesText))
	}
	return data
}

func (s *Syncer) newRecordClient() dynamic.ResourceInterface {
	return configMapKind.newResourceClient(s.cluster.client, s.Namespace)
}

func (s *Syncer) loadRecord(ctx context.Context) error {
	stored, err := s.newRecordClient().Get(ctx, recordPrefix+s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		s.record = record{}
		return nil
	}
	if err != nil {
		return s.wrapRecordError("read", err)
	}
	data, _, _ := unstructured.NestedStringMap(stored.Object, "data")
	runCount, _ := strconv.Atoi(data["runs"])
	s.record = record{scopes: parseScopes(data["scopes"]), syncedDigest: data["synced"], runCount: runCount}
	s.record.skipped = sets.New(strings.Fields(data["skipped"])...)
	return nil
}

// saveRecord stores r, unless it is already stored.
func (s *Syncer) saveRecord(ctx context.Context, r record) error {
	data := r.toConfigMapData()
	if maps.Equal(data, s.record.toConfigMapData()) {
		return nil
	}
	if size := len(data["scopes"].(string)); size > maxScopesSize {
		return fmt.Errorf("the kinds and namespaces in use need %d bytes in the record, ConfigMap %s/%s, which exceeds the limit of %d: "+
			"split the source into several syncs",
			size, s.Namespace, recordPrefix+s.Name, maxScopesSize)
	}
	stored := &unstructured.Unstructured{Object: map[string]any{"data": data}}
	stored.SetGroupVersionKind(configMapKind.GroupVersionKind)
	stored.SetName(recordPrefix + s.Name)
	options := metav1.ApplyOptions{FieldManager: s.owner.manager, Force: true}
	if _, err := s.newRecordClient().Apply(ctx, stored.GetName(), stored, options); err != nil {
		return s.wrapRecordError("write", err)
	}
	s.record = r
	return nil
}

func (s *Syncer) wrapRecordError(verb string, err error) error {
	return clusterError{fmt.Errorf("%s the sync's record, ConfigMap %s/%s: %w", verb, s.Namespace, recordPrefix+s.Name, err)}
}
