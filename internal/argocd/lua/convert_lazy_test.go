package lua

import (
	"fmt"
	"testing"
)

func TestLazyConversionIsNotObservable(t *testing.T) {
	obj := decodeJSON(t, `{"map": {"b": 1, "a": {"c": 2}}, "list": [{"d": 3}], "health": {"status": "Degraded", "message": "why"},
		"wrapper": {"health": {"e": 4}}}`)
	const prelude = `local function report(value) return {status = "Healthy", message = tostring(value)} end
		local function join(map) local keys = "" for key in pairs(map) do keys = keys .. key end return keys end `
	for _, source := range []string{
		`return report(obj.map.a.c .. obj.list[1].d .. tostring(obj.map.none) .. tostring(obj.map[1]) .. #obj.map)`,
		`return report(join(obj.map))`,
		`return report(next(obj.map))`,
		`return report(rawget(obj.map, "b"))`,
		`return report(pairs({})(obj.map))`,
		`return report(select(2, pcall(next, obj.map)))`,
		`return report(obj.map == obj.map)`,
		`obj.map.b = nil obj.map.z = 1 return report(join(obj.map))`,
		`obj.map.b = 5 return report(obj.map.b)`,
		`rawset(obj.map, "b", nil) return report(obj.map.b)`,
		`table.insert(obj.map, -1, "x") return report(join(obj.map))`,
		`obj.map[nil] = 1`,
		`return pairs(obj.none)`,
		`return obj.health`,
		`return {status = "Healthy", message = "a", nested = {obj.wrapper, obj.wrapper.health}}`,
		`local map = obj.map table.insert(map, 1) return {status = "Healthy", nested = map}`,
	} {
		run := func(source string) string {
			health, err := Runtime{KeyOrder: Ascending}.RunHealthCheck(t.Context(), &Script{Source: source}, obj)
			return fmt.Sprint(health, err)
		}
		// A script that references _G is not isolated, so its object is converted eagerly.
		expected := run("local _ = _G " + prelude + source)
		if actual := run(prelude + source); actual != expected {
			t.Errorf("%s: got %s, expected %s", source, actual, expected)
		}
	}
}
