package replication

import (
	"cmp"
	"crypto/rand"
	"sync/atomic"

	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

// maxRetainedBytes is the output size up to which a replication keeps its manifests, so that it repairs a copy without
// rendering it again.
const maxRetainedBytes = 256 << 10

// A Cache is the state that a replication keeps between passes. Above maxRetainedBytes, it keeps a manifest only until all of its
// copies are up to date, and then only its digest. The zero value is empty.
type Cache struct {
	// outputs is keyed by the digest of the inputs, so that a generator runs again only if an input changed.
	outputs map[string]*output
	// timeouts has the generators that timed out since the last complete pass.
	timeouts map[timeoutKey]*output
	// firstTarget is the index of the target at which the next pass resumes rendering.
	firstTarget int
	// fingerprints has Item.computeFingerprint of each copy that is known to have all fields of its manifest.
	fingerprints map[objectkey.Key]uint64

	// conditions and healthResults have the last result for each object at generation.
	conditions    map[objectkey.Key]*conditionResult
	healthResults map[objectkey.Key]*healthResult
	// epoch is a random identifier of the time since the last resync or change of the spec. It is the prefix of each new renderID.
	epoch string
	// isResyncDue starts a new epoch once the previous pass is complete. Otherwise a large replication might never complete.
	isResyncDue, isIncomplete bool

	// failures has the writes that failed at generation.
	failures map[objectkey.Key]writeFailure
	// generation is that of the replication in the previous pass.
	generation int64
	passCount  int

	// usage is read by the passes of the tenant's other replications.
	usage atomic.Pointer[Usage]
}

// An output is the result of one run of a generator, or of decoding one raw item.
type output struct {
	inputDigest string
	objects     []*content
	// size is the larger of the length of the text and that of the bodies.
	size     int
	renderID string
	err      error
}

// A timeoutKey has no namespace, so that after one timeout a template is not run for the tenant's other namespaces.
type timeoutKey struct{ generatorDigest, tenant string }

type writeFailure struct {
	err  error
	pass int
}

// RequestResync makes a later pass evaluate the conditions whose results can have changed without a watch event.
func (c *Cache) RequestResync() { c.isResyncDue = true }

func (c *Cache) beginPass(r *Replication) {
	c.passCount++
	if c.generation != r.GetGeneration() {
		c.generation = r.GetGeneration()
		c.failures = nil
		c.conditions = nil
		c.healthResults = nil
		c.firstTarget = 0
		c.epoch = ""
	}
	if c.epoch == "" || c.isResyncDue && !c.isIncomplete {
		c.epoch = newRandomID()
		c.isResyncDue = false
	}
	if c.timeouts == nil {
		c.timeouts = map[timeoutKey]*output{}
	}
}

// endPass records the result of the plan's writes.
func (c *Cache) endPass(p *Plan) {
	fingerprints := map[objectkey.Key]uint64{}
	failures := map[objectkey.Key]writeFailure{}
	for _, item := range p.Items {
		previous, hasFingerprint := c.fingerprints[item.Key]
		if item.upToDate && item.desired != nil && !item.isConditionUnmet() {
			fingerprints[item.Key] = item.computeFingerprint()
		} else if hasFingerprint {
			fingerprints[item.Key] = previous
		}

		failure, hasFailed := c.failures[item.Key]
		if item.attempted && item.Err != nil {
			failures[item.Key] = writeFailure{err: item.Err, pass: c.passCount}
		} else if hasFailed && !item.upToDate {
			failures[item.Key] = failure
		}
	}
	c.fingerprints = fingerprints
	c.failures = failures
	c.isIncomplete = !p.IsComplete()
	if p.IsComplete() {
		c.timeouts = nil
	}
	c.recordResults(p.Items)
	c.evictOutputs(p.Items)
	c.releaseBodies(p.Items)
}

func newRandomID() string { return rand.Text()[:8] }

func (c *Cache) recordResults(items []*Item) {
	conditions := map[objectkey.Key]*conditionResult{}
	healthResults := map[objectkey.Key]*healthResult{}
	for _, item := range items {
		if item.condition != nil {
			conditions[item.Key] = item.condition
		}
		if result := cmp.Or(item.health, c.healthResults[item.Key]); result != nil {
			healthResults[item.Key] = result
		}
	}
	c.conditions = conditions
	c.healthResults = healthResults
}

// evictOutputs removes the released or expired outputs that an item needs, so that the next pass renders them again.
func (c *Cache) evictOutputs(items []*Item) {
	for _, item := range items {
		if !item.needsBody {
			continue
		}
		for _, o := range item.desired.outputs {
			if o.objects[0].body == "" || item.isExpired(o) {
				delete(c.outputs, o.inputDigest)
			}
		}
	}
}

// releaseBodies drops the bodies of each output whose copies are all up to date. A merge needs its bodies in every pass.
func (c *Cache) releaseBodies(items []*Item) {
	totalSize := 0
	for _, o := range c.outputs {
		totalSize += o.size
	}
	if totalSize <= maxRetainedBytes {
		return
	}

	isNeeded := map[*output]bool{}
	for _, item := range items {
		if item.desired == nil {
			continue
		}
		for _, o := range item.desired.outputs {
			isNeeded[o] = isNeeded[o] || !item.upToDate || item.desired.merged
		}
	}
	for o, needed := range isNeeded {
		if needed {
			continue
		}
		for _, object := range o.objects {
			object.body = ""
		}
	}
}
