package replications

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capstan-gitops/capstan/internal/kube/watchcache"
)

type listCounter struct {
	kindHandler
	listCount int
}

func (c *listCounter) OnList([]watchcache.Object, string) {
	c.listCount++
}

func TestListIsDeliveredOnceWatchIsEstablished(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no permission to watch"))
	for name, tc := range map[string]struct {
		watchResults      []error
		expectedListCount int
		expectedStopped   bool
	}{
		"the watch is established and later resumed": {[]error{nil, nil}, 1, false},
		"the watch is established after an outage":   {[]error{errors.New("unavailable"), nil}, 1, false},
		"the watch is forbidden":                     {[]error{forbidden}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			stopped := false
			w := &metadataWatch[*listCounter]{handler: &listCounter{}, stop: func() { stopped = true }}
			w.OnList(nil, "1")
			for _, err := range tc.watchResults {
				w.OnError(err)
			}
			if w.handler.listCount != tc.expectedListCount || stopped != tc.expectedStopped {
				t.Errorf("lists = %d and stopped = %t, expected %d and %t", w.handler.listCount, stopped, tc.expectedListCount, tc.expectedStopped)
			}
		})
	}
}
