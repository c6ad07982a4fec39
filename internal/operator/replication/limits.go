package replication

import (
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capstan-gitops/capstan/internal/operator/admission"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// Limits on the sum over a tenant's TenantResources.
const (
	maxTenantReplications = 500
	maxTenantSpecBytes    = 16 << 20
	maxTenantObjects      = 20_000
	maxTenantKinds        = 50
)

const (
	// maxGlobalObjects applies to each GlobalTenantResource.
	maxGlobalObjects = 100_000
	// maxManifestBytes applies to each GlobalTenantResource, and to the sum over a tenant's TenantResources.
	maxManifestBytes = 128 << 20
	// MaxSourceBytes limits the EstimateSize of what is read by all of a tenant's TenantResources, and by a GlobalTenantResource
	// from the namespaces of each tenant.
	MaxSourceBytes = 32 << 20
	// MaxTriggerWatches and MaxTriggerBytes limit the watches of triggers, and the Snapshots that they keep, for all of a tenant's
	// TenantResources and for each GlobalTenantResource.
	MaxTriggerWatches = 200
	MaxTriggerBytes   = 32 << 20
	// maxRenderDuration limits the work of a pass that cannot be deferred: reading sources and computing digests.
	maxRenderDuration = time.Minute
)

// ErrSourceLimitExceeded is the error for sources that exceed MaxSourceBytes.
var ErrSourceLimitExceeded = fmt.Errorf(
	"the sources and context objects exceed the limit of %d MiB for each tenant: narrow the references", MaxSourceBytes>>20)

var errRenderDurationExceeded = fmt.Errorf(
	"reading and comparing the inputs exceeds the limit of %s for each pass: split the replication", maxRenderDuration)

// The estimated memory of an entry of a map or a list, of a cached query and of a Snapshot, apart from their strings.
const (
	entrySize    = 48
	querySize    = 1 << 10
	snapshotSize = 1 << 9
)

// Usage is the amount of each limited resource that replications use.
type Usage struct {
	objectCount, manifestBytes, sourceBytes int
	kinds                                   sets.Set[schema.GroupKind]
}

// SumTenantUsage returns the usage of the other TenantResources of r's tenant. getCache returns nil for a replication that has
// had no pass.
func SumTenantUsage(v *view.View, r *Replication, getCache func(ID) *Cache) Usage {
	sum := Usage{kinds: sets.New[schema.GroupKind]()}
	for _, other := range listOthersInTenant(v, r) {
		usage := &Usage{objectCount: other.Status.Size}
		if cache := getCache(other.ID); cache != nil && cache.usage.Load() != nil {
			usage = cache.usage.Load()
		}
		sum.objectCount += usage.objectCount
		sum.manifestBytes += usage.manifestBytes
		sum.sourceBytes += usage.sourceBytes
		sum.kinds.Insert(usage.kinds.UnsortedList()...)
	}
	return sum
}

// listOthersInTenant returns the other TenantResources of r's tenant. It returns none if r has no tenant.
func listOthersInTenant(v *view.View, r *Replication) []*Replication {
	tenantName := v.TenantName(r.ID.Namespace)
	if tenantName == "" {
		return nil
	}
	var others []*Replication
	for _, ns := range view.NamespacesByTenant.Find(v, tenantName) {
		for _, other := range ListInNamespace(v, ns.Name) {
			if other.ID != r.ID {
				others = append(others, other)
			}
		}
	}
	return others
}

// recordOutput adds to the replication's usage, or returns an error if that would exceed a limit.
func (r *renderer) recordOutput(objectCount, byteCount int) error {
	if err := r.checkOutput(objectCount, byteCount); err != nil {
		return err
	}
	r.usage.objectCount += objectCount
	r.usage.manifestBytes += byteCount
	return nil
}

// checkOutput sets limitErr if adding objectCount and byteCount would exceed a limit. It returns limitErr, also of an earlier call.
func (r *renderer) checkOutput(objectCount, byteCount int) error {
	maxObjects := maxGlobalObjects
	if !r.ID.IsGlobal() {
		maxObjects = maxTenantObjects
	}
	switch {
	case r.TenantUsage.objectCount+r.usage.objectCount+objectCount > maxObjects:
		r.limitErr = r.newLimitError(fmt.Sprintf("%d objects", maxObjects))
	case r.TenantUsage.manifestBytes+r.usage.manifestBytes+byteCount > maxManifestBytes:
		r.limitErr = r.newLimitError(fmt.Sprintf("%d MiB of manifests", maxManifestBytes>>20))
	}
	return r.limitErr
}

// recordKind adds kind to those that a TenantResource makes the operator look up and watch.
func (r *renderer) recordKind(kind schema.GroupKind) error {
	if r.ID.IsGlobal() || r.usage.kinds.Has(kind) {
		return nil
	}
	if r.TenantUsage.kinds.Union(r.usage.kinds).Insert(kind).Len() > maxTenantKinds {
		return r.newLimitError(fmt.Sprintf("%d kinds", maxTenantKinds))
	}
	r.usage.kinds.Insert(kind)
	return nil
}

func (r *renderer) newLimitError(limit string) error {
	if r.ID.IsGlobal() {
		return fmt.Errorf("the replication exceeds the limit of %s: split it into several", limit)
	}
	return fmt.Errorf("the TenantResources of tenant %q together exceed the limit of %s: remove or reduce some",
		r.view.TenantName(r.ID.Namespace), limit)
}

// EstimateSize estimates the memory of a decoded JSON value in bytes.
func EstimateSize(value any) int {
	size := 0
	switch typed := value.(type) {
	case string:
		size = len(typed)
	case []any:
		for _, item := range typed {
			size += entrySize + EstimateSize(item)
		}
	case map[string]any:
		for key, item := range typed {
			size += entrySize + len(key) + EstimateSize(item)
		}
	}
	return size
}

// estimateFieldSetSize estimates the length of the managedFields entry of value, which the operator caches for each copy.
func estimateFieldSetSize(value any) int {
	size := 0
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			size += estimateFieldSetSize(item)
		}
	case map[string]any:
		for key, item := range typed {
			size += len(`"f:":{},`) + len(key) + estimateFieldSetSize(item)
		}
	}
	return size
}

// validateTenantLimits denies a write that takes a tenant's TenantResources above a limit. Every replica caches them.
func validateTenantLimits(r *admission.Request, obj, old *Replication) []admission.Finding {
	size := obj.computeSpecSize()
	if r.TenantName() == "" || r.IsFromControlPlane() || old != nil && size <= old.computeSpecSize() {
		return nil
	}
	others := listOthersInTenant(r.View, obj)
	if old == nil && len(others) >= maxTenantReplications {
		return []admission.Finding{admission.Deny(nil, "%s exceeds the limit of %d TenantResources in tenant %q: remove or combine some",
			r.Describe(), maxTenantReplications, r.TenantName())}
	}
	for _, other := range others {
		size += other.computeSpecSize()
	}
	if size > maxTenantSpecBytes {
		return []admission.Finding{admission.Deny(nil,
			"%s takes the TenantResources of tenant %q to %d KiB, above the limit of %d MiB: move large manifests into source objects",
			r.Describe(), r.TenantName(), size>>10, maxTenantSpecBytes>>20)}
	}
	return nil
}

// computeSpecSize returns the length of the spec, the labels and the annotations in JSON.
func (r *Replication) computeSpecSize() int {
	encoded, _ := json.Marshal([]any{r.Spec, r.GetLabels(), r.GetAnnotations()}) // They were decoded from JSON.
	return len(encoded)
}
