package syncer

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/kube/objectkey"
)

func TestErrorIsPermanentOnlyAfterGracePeriod(t *testing.T) {
	start := time.Now()
	denial := apierrors.NewForbidden(configMapKind.GroupVersion().WithResource("configmaps").GroupResource(), "a", errors.New("no"))
	for name, tc := range map[string]struct {
		err           error
		sinceProgress time.Duration // at the first attempt
		expected      time.Duration // from the first attempt to the one that makes the error permanent
	}{
		"a denial without recent progress": {denial, time.Hour, denialGracePeriod},
		"a denial just after a write":      {denial, time.Second, failureGracePeriod - time.Second},
		"an outage":                        {errors.New("connection reset"), time.Hour, failureGracePeriod},
		"a conflict with another sync":     {&terminalError{reason: ReasonClash}, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			progress := start.Add(-tc.sinceProgress)
			retry := retryState{err: tc.err, failureCount: 1, firstFailureTime: start, lastFailureTime: start}
			for ; !retry.isPermanent(progress); retry.failureCount++ {
				retry.lastFailureTime = retry.getRetryTime(progress)
			}
			actual := retry.lastFailureTime.Sub(start)
			if actual != tc.expected || !retry.getRetryTime(progress).After(retry.lastFailureTime) {
				t.Errorf("the error is permanent after %v, expected %v and a delay before the next attempt", actual, tc.expected)
			}
		})
	}
}

func TestBackoffIsCapped(t *testing.T) {
	for name, tc := range map[string]struct {
		err      error
		expected time.Duration
	}{
		"transient error":  {errors.New("timeout"), time.Minute},
		"pending deletion": {errPreviousRun, time.Second},
		"terminal error":   {&terminalError{reason: ReasonClash}, time.Minute},
		"failed hook":      {&terminalError{reason: ReasonHookFailed}, 10 * time.Minute},
	} {
		if actual := getDelay(selectBackoff(tc.err), 1000); actual != tc.expected {
			t.Errorf("%s: the delay after 1000 failures is %v, expected %v", name, actual, tc.expected)
		}
	}
}

func parseFields(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestDiffMasksEverySecret(t *testing.T) {
	buildReplication := func(password string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: parseFields(t, `
kind: TenantResource
metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: `+password+`}}
spec: {rawItems: [{kind: Secret, stringData: {password: `+password+`, user: admin}}, {kind: ConfigMap, data: {a: shown}}]}`)}
	}
	diff := (&dryRunner{salt: "x"}).formatDiff(objectkey.Key{}, buildReplication("hunter2"), buildReplication("swordfish"))
	for part, expected := range map[string]int{
		"hunter2": 0, "swordfish": 0, "admin": 0, "password: (hidden": 2, "user: (hidden": 1, "a: shown": 1,
	} {
		if actual := strings.Count(diff, part); actual != expected {
			t.Errorf("%q appears %d times, expected %d:\n%s", part, actual, expected, diff)
		}
	}
}

func TestScopesRoundTrip(t *testing.T) {
	expected := scopes{}
	for _, key := range []objectkey.Key{
		{Kind: "Namespace"},
		{Kind: "Secret", Namespace: "b"},
		{Kind: "Secret", Namespace: "a"},
		{Group: "a.example.com", Kind: "Widget", Namespace: "a"},
	} {
		expected.add(key)
	}
	if diff := cmp.Diff(expected, parseScopes(expected.String())); diff != "" {
		t.Errorf("parseScopes (-expected +actual):\n%s", diff)
	}
}

func TestOversizedRecordIsRejected(t *testing.T) {
	r := record{scopes: scopes{}}
	for i := range 17_000 {
		r.scopes.add(objectkey.Key{Kind: fmt.Sprint("Kind", i%10), Namespace: fmt.Sprintf("%063d", i)})
	}
	s := &Syncer{FormatError: error.Error}
	report := s.buildStalledReport(source.Snapshot{}, s.saveRecord(t.Context(), r))
	if report.Reason != ReasonInvalidSource || !strings.Contains(report.Message, "split the source") {
		t.Errorf("the report has %s: %s, expected InvalidSource with the remedy", report.Reason, report.Message)
	}
}
