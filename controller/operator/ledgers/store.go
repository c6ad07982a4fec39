package ledgers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"k8s.io/utils/lru"

	"github.com/capstan-gitops/capstan/api/ledger/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/kube/resourceversion"
	"github.com/capstan-gitops/capstan/internal/operator/ledger"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

const (
	// callTimeout bounds one attempt, so that an admission request has time for another after a lost response.
	callTimeout = 4 * time.Second
	// maxBatchDelay bounds the delay between two batches.
	maxBatchDelay = 25 * time.Millisecond
	// maxFailures is the number of retries of a batch after errors other than conflicts.
	maxFailures = 3
	// ledgerCacheSize is the capacity of store.latest.
	ledgerCacheSize = 1024
)

// An updateFunc changes a Transaction. It can be called several times, and only the last call takes effect. It returns true
// if its result is valid only for the current ledger. That is so for a denial: a stale ledger can have holds that were removed.
type updateFunc func(*ledger.Transaction) (needsCurrent bool)

// A store commits the pending updates of each ledger in batches, with one compare-and-swap for each batch.
type store struct {
	ctx    context.Context
	view   *view.View
	client ledgerClient
	clock  clock.Clock
	latest *lru.Cache // the last version that this replica read or wrote, by name

	mu     sync.Mutex
	queues map[string][]*pendingUpdate // A ledger has an entry while drainQueue runs for it.
}

type pendingUpdate struct {
	ctx    context.Context
	update updateFunc
	done   chan error
}

func newStore(ctx context.Context, v *view.View, client ledgerClient, clock clock.Clock) *store {
	return &store{ctx: ctx, view: v, client: client, clock: clock, latest: lru.New(ledgerCacheSize), queues: map[string][]*pendingUpdate{}}
}

// getCached returns the newest version of a ledger that is available without a read, or nil if the View does not have the ledger.
func (s *store) getCached(name string) *v1alpha1.Ledger {
	cached := ledger.Ledgers.Get(s.view, "", name)
	item, _ := s.latest.Get(name)
	latest, found := item.(*v1alpha1.Ledger)
	if found && cached != nil && resourceversion.IsOlder(cached.ResourceVersion, latest.ResourceVersion) {
		return latest
	}
	return cached
}

// update runs update in the next batch of a ledger, and returns once the batch is stored. After an error, it may or may not be stored.
func (s *store) update(ctx context.Context, name string, update updateFunc) error {
	pending := &pendingUpdate{ctx: ctx, update: update, done: make(chan error, 1)}
	s.mu.Lock()
	waiting, draining := s.queues[name]
	s.queues[name] = append(waiting, pending)
	s.mu.Unlock()
	if !draining {
		go s.drainQueue(name)
	}
	return <-pending.done
}

// collectBatch appends the queued updates to batch, and fails those whose context is done. If the result is empty, the queue is deleted.
func (s *store) collectBatch(name string, batch []*pendingUpdate) []*pendingUpdate {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch = slices.DeleteFunc(append(batch, s.queues[name]...), func(pending *pendingUpdate) bool {
		err := pending.ctx.Err()
		if err != nil {
			pending.done <- err
		}
		return err != nil
	})
	s.queues[name] = nil
	if len(batch) == 0 {
		delete(s.queues, name)
	}
	return batch
}

func (s *store) drainQueue(name string) {
	var failures int
	var reread bool
	for batch := s.collectBatch(name, nil); len(batch) > 0; batch = s.collectBatch(name, batch) {
		start := s.clock.Now()
		isFinal, err := s.commitBatch(name, batch, reread)
		reread = true
		switch {
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			conflictsTotal.Inc()
			continue
		case err == nil && !isFinal:
			continue
		case err != nil && failures < maxFailures:
			failures++
			s.clock.Sleep(maxBatchDelay << failures)
			continue
		case err != nil:
			err = fmt.Errorf("update ledger %s: %w", name, err)
		}

		for _, pending := range batch {
			pending.done <- err
		}
		batch = nil
		failures = 0
		reread = false
		if s.hasPending(name) {
			// Without this delay, another replica, which must reread after each conflict, would starve.
			s.clock.Sleep(min(s.clock.Since(start), maxBatchDelay))
		}
	}
}

func (s *store) hasPending(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queues[name]) > 0
}

// commitBatch makes one attempt at batch, and reports whether its results are final.
// A successful write proves that the ledger from which it started was current.
func (s *store) commitBatch(name string, batch []*pendingUpdate, reread bool) (bool, error) {
	ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	stored, err := s.getLedger(ctx, name, reread)
	if err != nil {
		return false, err
	}

	tx := ledger.NewTransaction(stored)
	needsCurrent := false
	for _, pending := range batch {
		needsCurrent = pending.update(tx) || needsCurrent
	}
	changed := tx.ChangedLedger()
	if changed == nil {
		return reread || !needsCurrent, nil
	}

	writesTotal.Inc()
	if stored == nil {
		err = s.client.createLedger(ctx, changed)
	} else {
		err = s.client.updateLedger(ctx, changed)
	}
	if err != nil {
		return false, err
	}
	s.latest.Add(name, changed)
	return true, nil
}

// getLedger returns the cached ledger, or with reread the live one. It returns nil if there is none.
func (s *store) getLedger(ctx context.Context, name string, reread bool) (*v1alpha1.Ledger, error) {
	if !reread {
		return s.getCached(name), nil
	}
	stored, err := s.client.getLedger(ctx, name)
	if stored != nil {
		s.latest.Add(name, stored)
	}
	return stored, err
}
