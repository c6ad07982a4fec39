package pool

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	// restoreTimeout is how long after its creation a restored pool reserves
	// grants and queue positions for claims that do not exist yet.
	restoreTimeout = time.Hour
	// maxClockSkew is the tolerated difference between the clocks of the operator and the API server.
	maxClockSkew = time.Minute

	placeholderUIDPrefix = "restored-"
)

// getPlaceholderUID returns the UID under which a restored grant is stored until its claim exists.
func getPlaceholderUID(namespace, name string) types.UID {
	return types.UID(fmt.Sprintf("%s%.12x", placeholderUIDPrefix, sha256.Sum256([]byte(namespace+"/"+name))))
}

func isPlaceholderUID(uid types.UID) bool {
	return strings.HasPrefix(string(uid), placeholderUIDPrefix)
}

// importBackup gives a restored pool the grants of its backup, under placeholder
// UIDs, and returns the queue entries whose positions come from that backup. It
// is idempotent, because the status is stored before the annotation is replaced.
func (al *allocator) importBackup() ([]queueEntry, error) {
	hasStatus := len(al.pool.Status.Allocation.Hard) > 0
	backup, err := decodeBackup(al.pool)
	if err != nil && !hasStatus {
		return nil, err
	}
	al.restoredTenants = backup.Tenants
	if backup.PoolUID == al.pool.UID || backup.PoolUID == "" && !hasRestoredStatus(al.pool) {
		return slices.DeleteFunc(backup.Queue, func(entry queueEntry) bool { return !entry.Restored }), nil
	}
	if hasStatus {
		backup.Grants = indexGrantsByName(&al.pool.Status)
		backup.Draining = al.pool.Status.Draining
	}
	restored := *al.pool
	restored.Status.Claims, restored.Status.Draining = fitBackup(backup, al.pool.Spec.Quota.Hard)
	al.pool = &restored
	al.IsRestoring = true
	return backup.Queue, nil
}

// getClaimant returns the claimant of namespace, also if the namespace is yet to be restored.
func (al *allocator) getClaimant(namespace string) claimant {
	name := al.restoredTenants[namespace]
	if name != "" && view.Namespaces.Get(al.view, "", namespace) == nil {
		return claimant{tenant: name}
	}
	return getClaimant(al.view, namespace)
}

// hasRestoredStatus reports whether the status is older than the pool. It
// identifies a pool that was restored with its status and without the annotation.
func hasRestoredStatus(pool *v1beta2.ResourcePool) bool {
	return slices.ContainsFunc(pool.Status.Conditions, func(condition metav1.Condition) bool {
		transition := condition.LastTransitionTime
		return !transition.IsZero() && pool.CreationTimestamp.Sub(transition.Time) > maxClockSkew
	})
}

// fitBackup returns the grants and draining amounts of backup, without those that would exceed hard.
func fitBackup(backup Backup, hard amounts) (map[string][]v1beta2.Grant, map[string]amounts) {
	available := hard
	grants := map[string][]v1beta2.Grant{}
	for _, namespace := range slices.Sorted(maps.Keys(backup.Grants)) {
		for _, name := range slices.Sorted(maps.Keys(backup.Grants[namespace])) {
			granted := backup.Grants[namespace][name]
			if len(resourcequota.ValidateResourceList(granted, claimPath)) > 0 || resourcequota.Exceeds(granted, available) {
				continue
			}
			available = resourcequota.ComputeExcess(available, granted)
			grant := v1beta2.Grant{Name: name, Namespace: namespace, UID: getPlaceholderUID(namespace, name), Claims: granted}
			grants[namespace] = append(grants[namespace], grant)
		}
	}
	draining := map[string]amounts{}
	for _, namespace := range slices.Sorted(maps.Keys(backup.Draining)) {
		if len(resourcequota.ValidateResourceList(backup.Draining[namespace], claimPath)) == 0 {
			draining[namespace] = resourcequota.Min(resourcequota.FilterPositive(backup.Draining[namespace]), available)
			available = resourcequota.ComputeExcess(available, draining[namespace])
		}
	}
	return grants, draining
}

// addPlaceholders adds a request for each claim of the backup that has not been
// restored yet, so that the result does not depend on the order of the restore.
func (al *allocator) addPlaceholders(queue []queueEntry) {
	remaining := al.getRestoreDeadline().Sub(al.options.Now)
	if remaining <= 0 {
		return
	}
	missing := map[types.NamespacedName]amounts{}
	for namespace, grants := range al.pool.Status.Claims {
		for _, grant := range grants {
			if isPlaceholderUID(grant.UID) {
				missing[types.NamespacedName{Namespace: namespace, Name: grant.Name}] = grant.Claims
			}
		}
	}
	for _, entry := range queue {
		missing[types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name}] = entry.Claim
	}
	for _, r := range al.requests {
		if a := al.allocations[r.claim.Namespace]; a != nil && a.state == namespaceSelected {
			delete(missing, types.NamespacedName{Namespace: r.claim.Namespace, Name: r.claim.Name})
		}
	}

	keys := slices.SortedFunc(maps.Keys(missing), func(a, b types.NamespacedName) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		if al.allocations[key.Namespace] == nil {
			al.allocations[key.Namespace] = newNamespaceAllocation(al.view, al.pool, key.Namespace)
		}
		existing := Claims.Get(al.view, key.Namespace, key.Name)
		if al.allocations[key.Namespace].state == namespaceTerminating || existing != nil && existing.Spec.Pool != al.name {
			continue
		}
		claim := &v1beta2.ResourcePoolClaim{
			Namespace: key.Namespace,
			Name:      key.Name,
			UID:       getPlaceholderUID(key.Namespace, key.Name),
			Spec:      v1beta2.ResourcePoolClaimSpec{Pool: al.name, Claim: missing[key]},
		}
		al.requests = append(al.requests, &request{claim: claim, placeholder: true})
		al.requeueAfter(remaining)
	}
}

// restoreQueueOrder puts the requests that queue lists ahead of all others, in its order.
func (al *allocator) restoreQueueOrder(queue []queueEntry) {
	ranks := make(map[types.NamespacedName]int, len(queue))
	for i, entry := range queue {
		ranks[types.NamespacedName{Namespace: entry.Namespace, Name: entry.Name}] = i - len(queue)
	}
	for _, r := range al.requests {
		// A granted claim that was resized after the restore makes a new request.
		if !r.hasGrant || r.claim.Generation <= 1 {
			r.restoredRank = ranks[types.NamespacedName{Namespace: r.claim.Namespace, Name: r.claim.Name}]
		}
	}
}

func (al *allocator) getRestoreDeadline() time.Time {
	return al.pool.CreationTimestamp.Add(restoreTimeout)
}

// describePlaceholders returns a suffix for the pool's Ready message, which is empty if no claim is missing.
func (al *allocator) describePlaceholders() string {
	first := slices.IndexFunc(al.requests, func(r *request) bool { return r.placeholder })
	if first < 0 {
		return ""
	}
	return fmt.Sprintf("; claims of the backup that are not restored yet keep their grants and queue positions until %s: %d, including %s",
		al.getRestoreDeadline().UTC().Format(time.RFC3339), len(al.requests)-first, describeClaim(al.requests[first].claim))
}

// hasRestoredGrant reports whether the pool's status reserves a grant for a claim that is yet to be restored.
func hasRestoredGrant(pool *v1beta2.ResourcePool, namespace, name string) bool {
	uid := getPlaceholderUID(namespace, name)
	return slices.ContainsFunc(pool.Status.Claims[namespace], func(grant v1beta2.Grant) bool { return grant.UID == uid })
}
