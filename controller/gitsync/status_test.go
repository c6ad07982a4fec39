package gitsync

import (
	"testing"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
)

func TestReadyMessageSaysSyncedOnlyIfSynced(t *testing.T) {
	for syncStatus, expected := range map[syncer.SyncStatus]string{
		syncer.Synced:      "Synced 3f2a9c1",
		syncer.OutOfSync:   "Applied 3f2a9c1 (sync status OutOfSync)",
		syncer.SyncUnknown: "Applied 3f2a9c1 (sync status Unknown)",
	} {
		status := computeStatus(&v1alpha1.GitSync{}, &syncer.Report{Revision: "3f2a9c1d", State: syncer.Succeeded, Sync: syncStatus})
		if actual := status.Conditions[0].Message; actual != expected {
			t.Errorf("the Ready message is %q, expected %q", actual, expected)
		}
	}
}
