package syncorder

import (
	"fmt"
	"testing"
)

func TestSelectDeletions(t *testing.T) {
	removals := planTestRemovals([]string{"Secret/n/s", "ResourcePoolClaim/n/old", "ResourcePoolClaim/n/kept options=Prune=false"}, nil)
	for progress, expected := range map[Progress]string{
		{}:                      "[]",
		{HasWaitingClaim: true}: "[ResourcePoolClaim/n/old]",
		{FullyApplied: true}:    "[Secret/n/s ResourcePoolClaim/n/old]",
	} {
		if actual := fmt.Sprint(SelectDeletions(removals, progress)); actual != expected {
			t.Errorf("SelectDeletions(%+v) = %s, expected %s", progress, actual, expected)
		}
	}
}
