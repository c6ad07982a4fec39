package admission

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"
)

// applyChanges applies the difference between before and after to the JSON document raw. Encoding after instead would
// normalize the user's values (2000m as 2) and drop the fields that its Go type does not have.
func applyChanges(before, after any, raw []byte) ([]byte, error) {
	from, fromErr := json.Marshal(before)
	to, toErr := json.Marshal(after)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	return mergeValue(make([]byte, 0, len(raw)+len(to)/2), string(raw), string(from), string(to)), nil
}

// mergeValue appends original to out, with the changes that lead from the value from to the value to.
// Each of the three is JSON, or empty if the value is absent.
func mergeValue(out []byte, original, from, to string) []byte {
	if from == to && original != "" {
		return append(out, original...)
	}
	originalValue := gjson.Parse(original)
	fromValue := gjson.Parse(from)
	toValue := gjson.Parse(to)
	switch {
	case fromValue.IsObject() && toValue.IsObject():
		return mergeMembers(out, originalValue, fromValue, toValue)
	case fromValue.IsArray() && toValue.IsArray() && originalValue.IsArray():
		return mergeElements(out, originalValue.Array(), fromValue.Array(), toValue.Array())
	}
	return append(out, to...)
}

func mergeMembers(out []byte, original, from, to gjson.Result) []byte {
	type change struct{ from, to string }
	members := map[string]change{}
	for key, value := range from.ForEach {
		members[key.Str] = change{from: value.Raw}
	}
	for key, value := range to.ForEach {
		members[key.Str] = change{members[key.Str].from, value.Raw}
	}
	out = append(out, '{')
	if original.IsObject() {
		for key, value := range original.ForEach {
			// A member that the Go type does not have is in neither from nor to, so it is copied unchanged.
			if m := members[key.Str]; m.to != "" || m.from == "" {
				out = mergeValue(appendKey(out, key), value.Raw, m.from, m.to)
			}
			delete(members, key.Str)
		}
	}
	// The Go type may encode zero values that original omits. They are added only if they changed.
	for key := range to.ForEach {
		if m := members[key.Str]; m.from != m.to {
			out = mergeValue(appendKey(out, key), "", m.from, m.to)
		}
	}
	return append(out, '}')
}

func appendKey(out []byte, key gjson.Result) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(append(out, key.Raw...), ':')
}

func mergeElements(out []byte, original, from, to []gjson.Result) []byte {
	out = append(out, '[')
	for i, source := range pairElements(from, to) {
		if i > 0 {
			out = append(out, ',')
		}
		if source != unpaired && source < len(original) {
			out = mergeValue(out, original[source].Raw, from[source].Raw, to[i].Raw)
		} else {
			out = append(out, to[i].Raw...)
		}
	}
	return append(out, ']')
}

const unpaired = -1

// pairElements returns for each element of to the index of its source in from, or unpaired if it is new. It pairs equal
// elements first, then elements with the same name, and last each element with the successor of its predecessor's source.
func pairElements(from, to []gjson.Result) []int {
	if len(from) == 1 && len(to) == 1 {
		return []int{0}
	}
	sources := slices.Repeat([]int{unpaired}, len(to))
	isPaired := make([]bool, len(from))
	pair := func(index, source int) {
		sources[index] = source
		isPaired[source] = true
	}
	pairByKey := func(getKey func(gjson.Result) string) {
		candidates := map[string][]int{}
		for source, element := range from {
			if key := getKey(element); key != "" && !isPaired[source] {
				candidates[key] = append(candidates[key], source)
			}
		}
		for i, element := range to {
			key := getKey(element)
			if queue := candidates[key]; len(queue) > 0 && sources[i] == unpaired {
				pair(i, queue[0])
				candidates[key] = queue[1:]
			}
		}
	}

	// In an array of unchanged length, duplicates keep their indexes.
	if len(from) == len(to) {
		for i := range to {
			if from[i].Raw == to[i].Raw {
				pair(i, i)
			}
		}
	}
	pairByKey(func(element gjson.Result) string { return element.Raw })
	pairByKey(func(element gjson.Result) string { return element.Get("name").Raw })
	next := 0
	for i := range to {
		if sources[i] == unpaired && next < len(from) && !isPaired[next] {
			pair(i, next)
		}
		if sources[i] != unpaired {
			next = sources[i] + 1
		}
	}
	return sources
}
