package resourcequota

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Quantities are bounded at two stages. Before parsing, IsTextOutOfRange bounds the cost of resource.ParseQuantity,
// which takes hours for 1e-999999999. After parsing, IsOutOfRange bounds the value that arithmetic operates on.
// The first bound is wider, so that a stored object with a value above 2^63 can still be decoded and corrected.

// ErrInvalidQuantity is the error of ParseQuantity. It omits the input, which may come from a Secret.
var ErrInvalidQuantity = errors.New("not a quantity of at most 2^63")

var outOfRangePattern = regexp.MustCompile(`^\s*[+-]?([0-9.]*[eE][+-]?0*[1-9][0-9]{3,}|[0-9.]{100,}[a-zA-Z0-9+-]*)\s*$`)

// IsTextOutOfRange reports whether text is a quantity with more than 3 digits in its exponent or 99 in its mantissa.
func IsTextOutOfRange(text []byte) bool { return outOfRangePattern.Match(text) }

// IsOutOfRange reports whether the magnitude of amount exceeds 2^63.
// Call it before any arithmetic, which would expand 1e999999999 to all its digits.
func IsOutOfRange(amount resource.Quantity) bool {
	magnitude := math.Abs(amount.AsApproximateFloat64())
	return math.IsNaN(magnitude) || magnitude > math.MaxInt64
}

// ParseQuantity is resource.ParseQuantity with both bounds applied.
func ParseQuantity(text string) (resource.Quantity, error) {
	if IsTextOutOfRange([]byte(text)) {
		return resource.Quantity{}, ErrInvalidQuantity
	}
	amount, err := resource.ParseQuantity(text)
	if err != nil || IsOutOfRange(amount) {
		return resource.Quantity{}, ErrInvalidQuantity
	}
	return amount, nil
}

// ValidateQuantities returns an error if a quantity field of the JSON document text satisfies IsTextOutOfRange.
// A commit hash can match too, so each match is replaced by a string that is not a quantity and the result is
// decoded into empty, a pointer to a zero value of the Go type: only a quantity field then fails.
func ValidateQuantities(text []byte, empty any) error {
	var firstMatch []byte
	parts := bytes.Split(text, []byte(`"`))
	for i, part := range parts {
		if !IsTextOutOfRange(part) {
			continue
		}
		parts[i] = []byte("invalid")
		if firstMatch == nil {
			firstMatch = part
		}
	}
	if firstMatch == nil {
		return nil
	}
	if err := json.Unmarshal(bytes.Join(parts, []byte(`"`)), empty); errors.Is(err, resource.ErrFormatWrong) {
		return fmt.Errorf("a quantity such as %.40q is out of range: its exponent may have 3 digits, and its mantissa 99", firstMatch)
	}
	return nil
}
