package pools

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/operator/pool"
)

const (
	// largePoolGrantCount is the size from which a write of the pool is slow enough to defer its backup.
	largePoolGrantCount = 200
	// maxBackupDelay is how long a backup is deferred while every reconcile changes the status.
	maxBackupDelay = 5 * time.Second
)

// A backupScheduler defers the backup of a large pool, so that it delays no grant. Writing the annotation costs as much as writing
// the status, and only a restore reads it.
type backupScheduler struct {
	mu sync.Mutex
	// deferredSince has the pools whose backup is deferred.
	deferredSince map[string]time.Time
}

// shouldDefer reports whether the backup of poolName is left to the next reconcile, which a new resourceVersion guarantees.
// stored is the pool after desired.Pool was written, or nil if there is none.
func (s *backupScheduler) shouldDefer(poolName string, desired pool.Result, stored *v1beta2.ResourcePool, now time.Time) bool {
	hasChanged := stored != nil && stored.ResourceVersion != desired.Pool.Before.ResourceVersion
	canDefer := hasChanged && !desired.IsRestoring && stored.Status.ClaimCount >= largePoolGrantCount
	s.mu.Lock()
	defer s.mu.Unlock()
	since, isDeferred := s.deferredSince[poolName]
	if !canDefer || isDeferred && now.Sub(since) >= maxBackupDelay {
		delete(s.deferredSince, poolName)
		return false
	}
	if !isDeferred {
		s.deferredSince[poolName] = now
	}
	return true
}

// updateBackup returns the pool as it is now stored, also if the write fails.
func (c *controller) updateBackup(ctx context.Context, stored *v1beta2.ResourcePool, backup *pool.Backup) (*v1beta2.ResourcePool, error) {
	if backup == nil {
		return stored, nil
	}
	annotated := backup.Annotate(stored)
	if annotated == stored {
		return stored, nil
	}
	if err := c.Patch(ctx, pool.Pools, stored, annotated); err != nil {
		return stored, fmt.Errorf("write annotation %s: %w", v1beta2.AnnotationGrants, err)
	}
	return annotated, nil
}
