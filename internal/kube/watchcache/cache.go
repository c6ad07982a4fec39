package watchcache

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/capstan-gitops/capstan/internal/kube/resourceversion"
)

// A Cache holds the latest known state of each object of one kind, as a value of type V. It implements the OnList and
// OnEvent methods of Handler. It is safe for concurrent use.
type Cache[V any] struct {
	convert  func(Object) *V
	onChange func(Change[V])

	mu      sync.Mutex
	entries map[cache.ObjectName]entry[V]
	// watchVersion is the resource version that the watch has reached.
	watchVersion string
}

type entry[V any] struct {
	value           *V
	resourceVersion string
}

// A Change is one modification of a Cache.
type Change[V any] struct {
	// Old is nil if the object was not cached.
	Old *V
	// New is the last known state if Deleted is set.
	New     *V
	Deleted bool
	// Assumed is set if the caller's own request caused the change, and not the watch.
	Assumed bool
}

// NewCache returns an empty Cache. convert makes the cached value of an object. Both functions are called with the
// cache locked, and must not call its methods.
func NewCache[V any](convert func(Object) *V, onChange func(Change[V])) *Cache[V] {
	return &Cache[V]{convert: convert, onChange: onChange, entries: map[cache.ObjectName]entry[V]{}}
}

// Get returns the value of an object, or nil.
func (c *Cache[V]) Get(name cache.ObjectName) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[name].value
}

// List returns all values, in no order.
func (c *Cache[V]) List() []*V {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := make([]*V, 0, len(c.entries))
	for _, cached := range c.entries {
		values = append(values, cached.value)
	}
	return values
}

// Assume stores an object from a response of the API server. It does nothing if the watch has passed that state,
// because the watch may have reported the object's deletion since.
func (c *Cache[V]) Assume(obj Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if supersedes(obj.GetResourceVersion(), c.watchVersion) {
		c.store(obj, true)
	}
}

// AssumeDeleted removes an object without waiting for the watch, unless a state newer than resourceVersion is cached.
func (c *Cache[V]) AssumeDeleted(name cache.ObjectName, resourceVersion string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(name, resourceVersion, true)
}

// OnEvent implements Handler.
func (c *Cache[V]) OnEvent(obj Object, deleted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchVersion = resourceversion.Max(c.watchVersion, obj.GetResourceVersion())
	if !deleted {
		c.store(obj, false)
		return
	}
	name := cache.MetaObjectToName(obj)
	old := c.entries[name]
	if !resourceversion.IsOlder(obj.GetResourceVersion(), old.resourceVersion) {
		delete(c.entries, name)
		c.onChange(Change[V]{Old: old.value, New: c.convert(obj), Deleted: true})
	}
}

// OnList implements Handler. It keeps the objects that were assumed after the list was taken.
func (c *Cache[V]) OnList(objects []Object, resourceVersion string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchVersion = resourceVersion
	listed := sets.New[cache.ObjectName]()
	for _, obj := range objects {
		listed.Insert(cache.MetaObjectToName(obj))
		c.store(obj, false)
	}
	for name := range c.entries {
		if !listed.Has(name) {
			c.remove(name, resourceVersion, false)
		}
	}
}

// Clear removes every object, for a kind that is no longer served or watched.
func (c *Cache[V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, cached := range c.entries {
		c.remove(name, cached.resourceVersion, false)
	}
}

func (c *Cache[V]) store(obj Object, assumed bool) {
	name := cache.MetaObjectToName(obj)
	version := obj.GetResourceVersion()
	old := c.entries[name]
	if supersedes(version, old.resourceVersion) {
		value := c.convert(obj)
		c.entries[name] = entry[V]{value, version}
		c.onChange(Change[V]{Old: old.value, New: value, Assumed: assumed})
	}
}

// supersedes is also true for versions that cannot be ordered, which an aggregated API server may return.
func supersedes(version, known string) bool {
	return version == "" || version != known && !resourceversion.IsOlder(version, known)
}

func (c *Cache[V]) remove(name cache.ObjectName, resourceVersion string, assumed bool) {
	old, found := c.entries[name]
	if found && !resourceversion.IsOlder(resourceVersion, old.resourceVersion) {
		delete(c.entries, name)
		c.onChange(Change[V]{Old: old.value, New: old.value, Deleted: true, Assumed: assumed})
	}
}
