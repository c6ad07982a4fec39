package admission

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func newJSONGenerator(depth int) *rapid.Generator[any] {
	text := rapid.SampledFrom([]string{"", "0", "a", "a.b", `"`, "<é>", "~1"})
	choices := []*rapid.Generator[any]{rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Float64Range(0, 2).AsAny(), text.AsAny()}
	if depth > 0 {
		child := newJSONGenerator(depth - 1)
		choices = append(choices, rapid.SliceOfN(child, 0, 3).AsAny(), rapid.MapOfN(text, child, 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestApplyChangesPreservesUnknownFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := newJSONGenerator(3).Draw(t, "before")
		after := newJSONGenerator(3).Draw(t, "after")
		unknown := newJSONGenerator(1).Draw(t, "unknown")
		raw, _ := json.MarshalIndent(map[string]any{"known": before, "unknown": unknown}, " ", " ")
		changed, err := applyChanges(map[string]any{"known": before}, map[string]any{"known": after}, raw)
		var actual any
		if err != nil || json.Unmarshal(changed, &actual) != nil {
			t.Fatalf("got %s, %v", changed, err)
		}
		if diff := cmp.Diff(map[string]any{"known": after, "unknown": unknown}, actual); diff != "" {
			t.Errorf("(-expected +actual):\n%s", diff)
		}
	})
}
