package celenv

import "testing"

// FuzzPredicate checks that every expression terminates, and that one that is invalid or fails is never true.
func FuzzPredicate(f *testing.F) {
	f.Add(`object.items.all(a, object.items.exists(b, a == b))`)
	f.Add(`quantity(object.tiny).isInteger() || isQuantity(object.items)`)
	f.Add(`quantity("1e999").add(quantity("1n")).sign() > 0`)
	f.Add(`object.?absent.orValue("").matches("^(a+)*$") && cidr("10.0.0.0/8").containsIP(object.tiny)`)
	f.Add(`lists.range(1000000000).size()`)
	compiler := NewCompiler()
	object := map[string]any{"tiny": "1e-999999999", "items": []any{int64(1), "a", nil, map[string]any{}}}
	f.Fuzz(func(t *testing.T, expression string) {
		predicate := compiler.Compile(expression)
		isTrue, err := predicate.Evaluate(map[string]any{"object": object})
		if isTrue && err != nil || predicate.Err != nil && err == nil {
			t.Errorf("%s is %t with the error %v, and compiled with the error %v", expression, isTrue, err, predicate.Err)
		}
	})
}
