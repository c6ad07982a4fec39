package audit

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/kube/resourcequota"
	"github.com/capstan-gitops/capstan/internal/operator/view"
)

// FuzzEvaluate checks, for any built-in object beside a running Deployment, that the findings do not depend on the order of the objects.
func FuzzEvaluate(f *testing.F) {
	f.Add(buildPod("web-1-c", "apps/v1 ReplicaSet web-1", privileged))
	f.Add(buildWorkload("ReplicaSet", "cycle", "apps/v1 ReplicaSet cycle", 1, badImage))
	f.Add(buildWorkload("StatefulSet", "db", "example.com/v1 Database db", 3, oneCPU))
	f.Add("{apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {cpu: 1}}, status: {hard: {cpu: 1}, used: {cpu: 2}}}")
	f.Add("{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: Container, max: {cpu: 500m}}]}}")
	f.Fuzz(func(t *testing.T, manifest string) {
		encoded, err := yaml.YAMLToJSON([]byte(manifest))
		if err != nil || slices.ContainsFunc(bytes.Split(encoded, []byte(`"`)), resourcequota.IsTextOutOfRange) {
			return
		}
		decoded, _, err := clientgoscheme.Codecs.UniversalDeserializer().Decode(encoded, nil, nil)
		// A cluster has no two objects with one name and kind, or with one UID.
		if obj, isObject := decoded.(view.Object); err != nil || !isObject || existingNames.MatchString(obj.GetName()) {
			return
		}
		c := auditCase{
			spec:            goodRegistry,
			namespaceLabels: "pod-security.kubernetes.io/enforce: baseline",
			objects:         buildRunningDeployment(oneCPU, badImage, manifest),
		}
		expected := Evaluate(c.buildInput(t))
		slices.Reverse(c.objects)
		if diff := cmp.Diff(expected, Evaluate(c.buildInput(t))); diff != "" {
			t.Errorf("findings (-in order +reversed):\n%s", diff)
		}
	})
}

var existingNames = regexp.MustCompile(`^(web(-1(-[ab])?)?)?$`)
