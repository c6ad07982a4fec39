package admission

import (
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPropagationPolicy(t *testing.T) {
	for name, tc := range map[string]struct {
		options, finalizers string
		expected            metav1.DeletionPropagation
	}{
		"no policy":                          {`{}`, ``, ""},
		"propagationPolicy":                  {`{"propagationPolicy": "Foreground"}`, ``, metav1.DeletePropagationForeground},
		"orphanDependents true":              {`{"orphanDependents": true}`, ``, metav1.DeletePropagationOrphan},
		"orphanDependents false":             {`{"orphanDependents": false}`, `"orphan"`, metav1.DeletePropagationBackground},
		"stored orphan finalizer":            {`{}`, `"example.com/a", "orphan"`, metav1.DeletePropagationOrphan},
		"stored foreground finalizer":        {`{}`, `"foregroundDeletion"`, metav1.DeletePropagationForeground},
		"the options override the finalizer": {`{"propagationPolicy": "Background"}`, `"orphan"`, metav1.DeletePropagationBackground},
	} {
		t.Run(name, func(t *testing.T) {
			request := &Request{Operation: admissionv1.Delete, decodedOld: decodeCache{}}
			request.Options.Raw = []byte(tc.options)
			request.OldObject.Raw = []byte(`{"metadata": {"finalizers": [` + tc.finalizers + `]}}`)
			actual, err := request.PropagationPolicy()
			if err != nil || actual != tc.expected {
				t.Errorf("PropagationPolicy() = %q, %v; expected %q", actual, err, tc.expected)
			}
		})
	}
}
