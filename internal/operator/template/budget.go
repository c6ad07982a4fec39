package template

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"text/template"
	"time"
)

// The limits of one render.
const (
	maxSourceBytes = 1 << 20
	maxOutputBytes = 4 << 20
	// maxValueBytes limits one value, and maxMemoryBytes the sum of all values that functions return.
	maxValueBytes  = 8 << 20
	maxMemoryBytes = 64 << 20
	// maxSteps limits the number of loop iterations, function calls and template calls.
	maxSteps = 200_000
	// maxDepth bounds the nesting of values and of template calls.
	maxDepth      = 100
	renderTimeout = 3 * time.Second
	// Generating one RSA key can take seconds.
	impureRenderTimeout = 20 * time.Second
)

var errTooLarge = newSafeError("a value is larger than %d MiB or nested more than %d deep", maxValueBytes>>20, maxDepth)

// budget has the resources that one render has used.
type budget struct {
	steps, depth, memory int
	expired              atomic.Bool
}

func (b *budget) countStep() error {
	b.steps++
	if b.steps > maxSteps {
		return newSafeError("the template takes more than %d steps", maxSteps)
	}
	if b.expired.Load() {
		return ErrTimeout
	}
	return nil
}

func (b *budget) buildHooks() template.FuncMap {
	return template.FuncMap{
		hookStep: func() (string, error) { return "", b.countStep() },
		hookEnter: func() (string, error) {
			b.depth++
			if b.depth > maxDepth {
				return "", newSafeError("templates call each other more than %d deep", maxDepth)
			}
			return "", b.countStep()
		},
		hookLeave: func() string {
			b.depth--
			return ""
		},
		hookMeasure: func(v any) (any, error) { return v, b.trackMemory(v) },
		hookQuote: func(v any) string {
			if v == nil {
				return ""
			}
			return regexp.QuoteMeta(fmt.Sprint(v))
		},
	}
}

func (b *budget) trackMemory(v any) error {
	size := estimateSize(reflect.ValueOf(v), 0, maxValueBytes)
	if size > maxValueBytes {
		return errTooLarge
	}
	b.memory += size
	if b.memory > maxMemoryBytes {
		return newSafeError("the template's values add up to more than %d MiB", maxMemoryBytes>>20)
	}
	return nil
}

// callFunction calls f if the size of args and the estimated cost are within the limits.
func (b *budget) callFunction(name string, f function, args []any) (any, error) {
	if err := b.countStep(); err != nil {
		return nil, err
	}
	if !f.shallow && estimateSize(reflect.ValueOf(args), 0, maxValueBytes) > maxValueBytes {
		return nil, errTooLarge
	}
	result, err := f.call(args)
	if failure, ok := errors.AsType[*FailError](err); ok {
		return nil, failure
	}
	if cause, ok := errors.AsType[safeError](err); ok {
		return nil, newSafeError("%s: %s", name, cause)
	}
	switch {
	case err != nil:
		return nil, newSafeError("%s cannot use the value it was given", name)
	case f.shallow:
		return result, nil
	}
	return result, b.trackMemory(result)
}

// estimateSize estimates the serialized size of v in bytes, so a shared part counts once for each reference. It returns as
// soon as the size exceeds limit, which a cyclic value always does.
func estimateSize(v reflect.Value, depth, limit int) int {
	if depth > maxDepth {
		return limit + 1
	}
	size := elementSize + depth
	switch v.Kind() {
	case reflect.Interface:
		return estimateSize(v.Elem(), depth, limit)
	case reflect.String:
		size += v.Len()
	case reflect.Slice:
		for i := 0; i < v.Len() && size <= limit; i++ {
			size += estimateSize(v.Index(i), depth+1, limit-size)
		}
	case reflect.Map:
		for entry := v.MapRange(); size <= limit && entry.Next(); {
			size += estimateSize(entry.Key(), depth+1, limit-size) + estimateSize(entry.Value(), depth+1, limit-size)
		}
	}
	return size
}

// elementSize is the overhead of one entry of a list or a map, in bytes.
const elementSize = 16

// A boundedWriter collects the output of a render, and fails above maxOutputBytes.
type boundedWriter struct{ text strings.Builder }

func (w *boundedWriter) Write(p []byte) (int, error) {
	if w.text.Len()+len(p) > maxOutputBytes {
		return 0, newSafeError("the output is longer than %d MiB", maxOutputBytes>>20)
	}
	return w.text.Write(p)
}
