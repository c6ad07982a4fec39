package resourcequota

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestArithmetic(t *testing.T) {
	a := corev1.ResourceList{"cpu": resource.MustParse("3"), "memory": resource.MustParse("1Gi"), "pods": resource.MustParse("0")}
	b := corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse("2147483648"), "secrets": resource.MustParse("1")}
	sum := Accumulator{}
	sum.Add(a, b)

	for name, tc := range map[string]struct {
		actual   corev1.ResourceList
		expected string
	}{
		"Add":                      {Add(a, b), "cpu=4, memory=3Gi, pods=0, secrets=1"},
		"Accumulator":              {corev1.ResourceList(sum), "cpu=4, memory=3Gi, pods=0, secrets=1"},
		"ComputeExcess":            {ComputeExcess(a, b), "cpu=2"},
		"ComputeAvailable":         {ComputeAvailable(a, b), "cpu=2, memory=0, pods=0"},
		"Min":                      {Min(a, b), "cpu=1, memory=1Gi"},
		"FilterPositive":           {FilterPositive(a), "cpu=3, memory=1Gi"},
		"Mask":                     {Mask(b, a), "cpu=1, memory=2147483648"},
		"Normalize":                {Normalize(a, b), "cpu=1, memory=2Gi, pods=0"},
		"operands stay unmodified": {a, "cpu=3, memory=1Gi, pods=0"},
	} {
		if actual := FormatResourceList(tc.actual); actual != tc.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, tc.expected)
		}
	}
	if !Exceeds(a, b) || Exceeds(a, a) || Exceeds(nil, b) {
		t.Errorf("Exceeds is %t for (a, b), %t for (a, a) and %t for (nil, b), expected true for the first only",
			Exceeds(a, b), Exceeds(a, a), Exceeds(nil, b))
	}
}
