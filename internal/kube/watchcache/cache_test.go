package watchcache

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

func newObject(resourceVersion string) Object {
	return &metav1.PartialObjectMetadata{Name: "settings", ResourceVersion: resourceVersion}
}

func TestCacheKeepsNewestState(t *testing.T) {
	name := cache.NewObjectName("", "settings")
	for description, tc := range map[string]struct {
		run      func(*Cache[string])
		expected string
	}{
		"a response is visible before its event": {func(c *Cache[string]) {
			c.Assume(newObject("9"))
		}, "9"},
		"an older event does not replace a response": {func(c *Cache[string]) {
			c.Assume(newObject("10"))
			c.OnEvent(newObject("9"), false)
		}, "10"},
		"a late response does not restore a deleted object": {func(c *Cache[string]) {
			c.OnEvent(newObject("10"), true)
			c.Assume(newObject("9"))
		}, ""},
		"the deletion of a predecessor keeps the new object": {func(c *Cache[string]) {
			c.Assume(newObject("10"))
			c.OnEvent(newObject("9"), true)
		}, "10"},
		"a list removes an object that it lacks": {func(c *Cache[string]) {
			c.OnEvent(newObject("9"), false)
			c.OnList(nil, "10")
		}, ""},
		"a list keeps an object that was written after it": {func(c *Cache[string]) {
			c.Assume(newObject("10"))
			c.OnList(nil, "9")
		}, "10"},
		"an assumed deletion removes that state": {func(c *Cache[string]) {
			c.OnEvent(newObject("9"), false)
			c.AssumeDeleted(name, "9")
		}, ""},
		"an assumed deletion keeps a newer state": {func(c *Cache[string]) {
			c.OnEvent(newObject("10"), false)
			c.AssumeDeleted(name, "9")
		}, "10"},
		"an unordered version replaces the previous one": {func(c *Cache[string]) {
			c.OnEvent(newObject("12/7"), false)
			c.Assume(newObject("13/7"))
		}, "13/7"},
		"clearing removes an assumed object": {func(c *Cache[string]) {
			c.Assume(newObject("9"))
			c.Clear()
		}, ""},
	} {
		t.Run(description, func(t *testing.T) {
			var reported string
			c := NewCache(func(obj Object) *string { return new(obj.GetResourceVersion()) }, func(change Change[string]) {
				reported = *change.New
				if change.Deleted {
					reported = ""
				}
			})
			tc.run(c)

			var cached string
			if value := c.Get(name); value != nil {
				cached = *value
			}
			if cached != tc.expected || reported != tc.expected {
				t.Errorf("cached version %q and reported version %q, expected %q", cached, reported, tc.expected)
			}
		})
	}
}
