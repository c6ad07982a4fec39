package syncer

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"github.com/capstan-gitops/capstan/internal/gitops/source"
)

func TestPollWaitsAFullIntervalAfterAccessIsDenied(t *testing.T) {
	// In 90 s, an interval of one minute gives 2 fetches. Retries after 1, 2, 4, 8, 16 and 32 s give 7.
	for status, expectedCount := range map[int]int{
		http.StatusUnauthorized: 2, http.StatusForbidden: 2, http.StatusTooManyRequests: 2, http.StatusBadGateway: 7,
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
			defer server.Close()
			repository := source.Source{Repository: source.Repository{URL: server.URL + "/repo.git", Trusted: true}}
			_, fetchErr := repository.Load(t.Context())

			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
				defer cancel()
				loads := make(chan loadResult, 100)
				load := func(context.Context) (source.Snapshot, error) { return source.Snapshot{}, fetchErr }
				pollSource(ctx, clock.RealClock{}, load, time.Minute, loads)
				if len(loads) != expectedCount {
					t.Errorf("%d fetches after the error %q, expected %d", len(loads), fetchErr, expectedCount)
				}
			})
		})
	}
}
