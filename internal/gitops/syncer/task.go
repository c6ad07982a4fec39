package syncer

import (
	"context"
	"slices"

	"github.com/argoproj/argo-cd/gitops-engine/v3/pkg/sync/common"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"

	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/syncorder"
	"github.com/capstan-gitops/capstan/internal/kube/groupkind"
)

// maxUnreportedTasks is the number of writes after which their results are passed to the Observer.
const maxUnreportedTasks = 250

// task is one write: the deletion of toDelete if that is set, and otherwise the apply of item.
type task struct {
	item     *item
	toDelete *unstructured.Unstructured

	// Both are zero if the context ended before the task started.
	action Action
	err    error
}

// executeTasks runs tasks of one kind with bounded concurrency, and records their results in order.
// It starts no task after ctx has ended.
func (s *Syncer) executeTasks(ctx context.Context, tasks []*task) {
	for chunk := range slices.Chunk(tasks, maxUnreportedTasks) {
		queues := groupIntoQueues(chunk)
		workqueue.ParallelizeUntil(ctx, parallelism, len(queues), func(i int) {
			for _, t := range queues[i] {
				if ctx.Err() != nil {
					return
				}
				t.action, t.err = s.cluster.executeTask(ctx, t)
			}
		})
		for _, t := range chunk {
			if t.action != "" || t.err != nil {
				s.recordResult(ctx, t.item, t.action, t.err)
			}
		}
	}
}

// groupIntoQueues partitions tasks into queues that may run concurrently. Tasks with the same queue name keep their order.
func groupIntoQueues(tasks []*task) [][]*task {
	queues := make([][]*task, 0, len(tasks))
	indexByName := map[string]int{}
	for _, t := range tasks {
		name := t.getQueueName()
		if i, found := indexByName[name]; found && name != "" {
			queues[i] = append(queues[i], t)
			continue
		}
		indexByName[name] = len(queues)
		queues = append(queues, []*task{t})
	}
	return queues
}

// getQueueName names the limit that admits objects in order of arrival: pool capacity for a claim, and the tenant's count for
// a Namespace. Such objects are applied sequentially, so that a commit always admits the same ones. Other tasks return "".
func (t *task) getQueueName() string {
	if t.toDelete != nil {
		return ""
	}
	switch t.item.key.GroupKind() {
	case groupkind.Claim:
		return "capacity"
	case groupkind.Namespace:
		return t.item.object.GetLabels()[v1beta2.LabelTenant]
	}
	return ""
}

func (c *cluster) executeTask(ctx context.Context, t *task) (Action, error) {
	if t.toDelete != nil {
		return Pruned, c.pruneObject(ctx, t.item, t.toDelete)
	}

	var live *unstructured.Unstructured
	if t.item.comparedLive.exists() {
		live = t.item.comparedLive.Unstructured
	}
	options := getWriteOptions(t.item.object, live)

	var stored *unstructured.Unstructured
	var err error
	if options.replace {
		stored, err = c.replaceItem(ctx, t.item)
	} else {
		stored, err = c.applyItem(ctx, t.item, nil)
	}
	switch {
	case err == nil:
		return t.item.recordWrite(stored), nil
	case options.force:
		return "", c.deleteForRecreate(ctx, t.item, err)
	}
	return "", err
}

// writeOptions are the sync options that select how an object is written.
type writeOptions struct {
	replace bool // send an update instead of an apply
	force   bool // delete and recreate the object if the write is invalid
}

// getWriteOptions reads Replace and Force from desired. live is nil for a new object. Unlike gitops-engine it ignores the
// options on live, so that the commit that removes Force=true cannot delete the object once more.
func getWriteOptions(desired, live *unstructured.Unstructured) writeOptions {
	if live == nil {
		return writeOptions{}
	}
	mayRecreate := !syncorder.RequiresPruneConfirmation(desired.GroupVersionKind().GroupKind())
	return writeOptions{
		replace: syncorder.HasOption(desired, common.SyncOptionReplace),
		force:   syncorder.HasOption(desired, common.SyncOptionForce) && mayRecreate,
	}
}
