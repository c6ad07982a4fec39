package pool

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
)

const (
	// maxPlainBackupBytes is the size above which the annotation is compressed.
	maxPlainBackupBytes = 16 << 10
	// maxBackupBytes leaves a quarter of Kubernetes' 256 KiB for other annotations.
	maxBackupBytes = 192 << 10
	// maxDecompressedBackupBytes bounds the memory used to decode an edited annotation.
	maxDecompressedBackupBytes = 4 * maxStatusBytes
	// maxBackupQueueLength bounds the queue, since tenants can create any number of waiting claims.
	maxBackupQueueLength = 1000
)

// A Backup is the content of v1beta2.AnnotationGrants. It identifies claims by
// name. It is on the pool, which tenants cannot write, so they cannot forge it.
type Backup struct {
	// PoolUID differs from the UID of a pool that was restored and has not been reconciled yet.
	PoolUID types.UID `json:"poolUID"`
	// Grants is keyed by namespace, then by claim name.
	Grants   map[string]map[string]amounts `json:"grants,omitempty"`
	Draining map[string]amounts            `json:"draining,omitempty"`
	// Queue lists the waiting claims in the order in which they are served.
	Queue []queueEntry `json:"queue,omitempty"`
	// Tenants has the tenant of each namespace in Grants, Draining and Queue, if the pool has tenant limits.
	Tenants map[string]string `json:"tenants,omitempty"`
}

type queueEntry struct {
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Claim     amounts `json:"claim"`
	// Restored is set if the position comes from a backup and not from the claim's creationTimestamp.
	Restored bool `json:"restored,omitempty"`
}

// buildBackup returns the Backup of the pool's new status.
func (al *allocator) buildBackup() *Backup {
	status := &al.Pool.After.Status
	backup := &Backup{PoolUID: al.pool.UID, Grants: indexGrantsByName(status), Draining: status.Draining}
	waiting := slices.DeleteFunc(slices.Clone(al.requests), func(r *request) bool {
		return r.state != claimPending && r.state != claimExhausted && r.state != claimBlocked && r.state != claimOverShare
	})
	slices.SortFunc(waiting, compareByQueueOrder)
	for _, r := range waiting[:min(len(waiting), maxBackupQueueLength)] {
		entry := queueEntry{Namespace: r.claim.Namespace, Name: r.claim.Name, Claim: r.claim.Spec.Claim, Restored: r.restoredRank < 0}
		backup.Queue = append(backup.Queue, entry)
	}
	if !al.limits.isEmpty() {
		backup.Tenants = al.indexTenantsByNamespace(backup)
	}
	return backup
}

func (al *allocator) indexTenantsByNamespace(backup *Backup) map[string]string {
	tenants := map[string]string{}
	for namespace := range backup.Grants {
		tenants[namespace] = al.getClaimant(namespace).tenant
	}
	for namespace := range backup.Draining {
		tenants[namespace] = al.getClaimant(namespace).tenant
	}
	for _, entry := range backup.Queue {
		tenants[entry.Namespace] = al.getClaimant(entry.Namespace).tenant
	}
	return tenants
}

func indexGrantsByName(status *v1beta2.ResourcePoolStatus) map[string]map[string]amounts {
	index := make(map[string]map[string]amounts, len(status.Claims))
	for namespace, grants := range status.Claims {
		index[namespace] = make(map[string]amounts, len(grants))
		for _, grant := range grants {
			index[namespace][grant.Name] = grant.Claims
		}
	}
	return index
}

// Annotate returns a copy of pool that is annotated with b, or pool itself if it is up to date.
func (b *Backup) Annotate(pool *v1beta2.ResourcePool) *v1beta2.ResourcePool {
	value := b.encodeWithinLimit()
	if value == pool.Annotations[v1beta2.AnnotationGrants] {
		return pool
	}
	annotated := pool.DeepCopy()
	delete(annotated.Annotations, v1beta2.AnnotationGrants)
	if value != "" {
		metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, v1beta2.AnnotationGrants, value)
	}
	return annotated
}

// encodeWithinLimit omits detail until the value fits in maxBackupBytes: first
// the tail of the queue, then Tenants, then the claim names of the namespaces with the
// most grants. Their sum is stored as draining, which still covers running workloads.
func (b *Backup) encodeWithinLimit() string {
	if len(b.Grants)+len(b.Draining)+len(b.Queue) == 0 {
		return ""
	}
	reduced := Backup{PoolUID: b.PoolUID, Grants: maps.Clone(b.Grants), Draining: map[string]amounts{}, Queue: b.Queue, Tenants: b.Tenants}
	maps.Copy(reduced.Draining, b.Draining)
	value := reduced.encode()
	for len(value) > maxBackupBytes && len(reduced.Queue) > 0 {
		reduced.Queue = reduced.Queue[:len(reduced.Queue)/4]
		value = reduced.encode()
	}
	if len(value) > maxBackupBytes {
		reduced.Tenants = nil
		value = reduced.encode()
	}
	for count := 1; len(value) > maxBackupBytes && len(reduced.Grants) > 0; count *= 2 {
		reduced.mergeLargestNamespaces(count)
		value = reduced.encode()
	}
	return value
}

func (b *Backup) mergeLargestNamespaces(count int) {
	namespaces := slices.SortedFunc(maps.Keys(b.Grants), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(b.Grants[y]), len(b.Grants[x])), cmp.Compare(x, y))
	})
	for _, namespace := range namespaces[:min(count, len(namespaces))] {
		for _, name := range slices.Sorted(maps.Keys(b.Grants[namespace])) {
			b.Draining[namespace] = resourcequota.Add(b.Draining[namespace], b.Grants[namespace][name])
		}
		delete(b.Grants, namespace)
	}
}

// encode returns JSON, or for a large pool JSON in gzip and base64.
func (b *Backup) encode() string {
	// Strings and quantities always marshal, and writes to a bytes.Buffer do not fail.
	content, _ := json.Marshal(b)
	if len(content) <= maxPlainBackupBytes {
		return string(content)
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(compressed.Bytes())
}

// decodeBackup is the inverse of encode. It returns the zero Backup if the pool has no annotation.
func decodeBackup(pool *v1beta2.ResourcePool) (Backup, error) {
	value := pool.Annotations[v1beta2.AnnotationGrants]
	if value == "" {
		return Backup{}, nil
	}
	var reader io.Reader = strings.NewReader(value)
	if !strings.HasPrefix(value, "{") {
		decompressed, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, reader))
		if err != nil {
			return Backup{}, err
		}
		reader = io.LimitReader(decompressed, maxDecompressedBackupBytes)
	}
	var backup Backup
	if err := jsonv2.UnmarshalRead(reader, &backup, withBoundedQuantities); err != nil {
		return Backup{}, err
	}
	return backup, nil
}

// withBoundedQuantities rejects a quantity that would take hours to parse. The API server does not validate those in an annotation.
var withBoundedQuantities = jsonv2.WithUnmarshalers(jsonv2.UnmarshalFunc(func(text []byte, amount *resource.Quantity) error {
	if resourcequota.IsTextOutOfRange(bytes.Trim(text, `"`)) {
		return resourcequota.ErrInvalidQuantity
	}
	return amount.UnmarshalJSON(text)
}))
