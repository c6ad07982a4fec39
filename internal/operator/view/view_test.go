package view

import "testing"

func TestMemoizeEvictsOnlyWithinAKeyType(t *testing.T) {
	type programKey int
	type rulesetKey int
	v := New(DefaultSettings())
	getFirst := func() string { return "first" }
	getSecond := func() string { return "second" }

	Memoize(v, programKey(0), getFirst)
	for i := range memoCacheSize + 1 {
		Memoize(v, rulesetKey(i), getFirst)
	}

	if actual := Memoize(v, programKey(0), getSecond); actual != "first" {
		t.Errorf("programKey(0) has the value %q, expected the cached value", actual)
	}
	if actual := Memoize(v, rulesetKey(0), getSecond); actual != "second" {
		t.Errorf("rulesetKey(0) has the value %q, expected it to be evicted", actual)
	}
}
