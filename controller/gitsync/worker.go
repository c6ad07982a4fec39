package gitsync

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capstan-gitops/capstan/api/gitsync/v1alpha1"
	"github.com/capstan-gitops/capstan/api/v1beta2"
	"github.com/capstan-gitops/capstan/internal/gitops/source"
	"github.com/capstan-gitops/capstan/internal/gitops/syncer"
)

// progressPeriod is the minimum time between two status writes of a Progressing sync.
const progressPeriod = 500 * time.Millisecond

// worker runs the sync of one generation of a GitSync.
type worker struct {
	*reconciler
	object *v1alpha1.GitSync
	stop   func() // cancels the sync, and waits until it has returned

	report    atomic.Pointer[syncer.Report]
	lastEvent syncer.Summary
	// writeCounts counts the writes since the last Event of a successful sync.
	writeCounts map[syncer.Action]int
}

func (r *reconciler) startWorker(object *v1alpha1.GitSync) (*worker, error) {
	w := &worker{reconciler: r, object: object.DeepCopy(), writeCounts: map[syncer.Action]int{}}
	spec := w.object.Spec
	config := rest.CopyConfig(r.config)
	config.Impersonate = rest.ImpersonationConfig{UserName: serviceaccount.MakeUsername(object.Namespace, spec.ServiceAccountName)}
	core, err := coreclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	sync, err := syncer.New(config, syncer.Options{
		Name: object.Name, Namespace: object.Namespace, Prune: spec.Prune, ConfirmPrune: spec.ConfirmPrune,
		Timeout: spec.Timeout.Duration, GetHealth: r.GetHealth, FormatError: r.FormatError, Observer: w,
	})
	if err != nil {
		return nil, err
	}
	gitSource, err := r.newSource(w.object, sync.ReadClusterState)
	if err != nil {
		return nil, err
	}
	load := func(ctx context.Context) (source.Snapshot, error) {
		var err error
		gitSource.Credentials, err = readCredentials(ctx, core.Secrets(w.object.Namespace), spec.SecretName)
		if err != nil {
			return source.Snapshot{}, &source.FetchError{URL: source.RedactURL(spec.Repo), Err: err}
		}
		return gitSource.Load(ctx)
	}

	ctx, cancel := context.WithCancel(r.leaderCtx)
	stopped := make(chan struct{})
	w.stop = func() {
		cancel()
		<-stopped
	}
	go func() {
		defer close(stopped)
		sync.Watch(ctx, load, spec.Interval.Duration)
	}()
	return w, nil
}

// readCredentials reads the Secret as the sync's ServiceAccount. Otherwise the author of a GitSync could send any Secret
// of its namespace to any server.
func readCredentials(ctx context.Context, secrets coreclient.SecretInterface, name string) (source.Credentials, error) {
	if name == "" {
		return source.Credentials{}, nil
	}
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return source.Credentials{}, fmt.Errorf("read the credentials: %w", err)
	}
	return source.Credentials{
		Username:   strings.TrimSpace(string(secret.Data[v1alpha1.SecretUsername])),
		Password:   strings.TrimSpace(string(secret.Data[v1alpha1.SecretPassword])),
		CA:         secret.Data[v1alpha1.SecretCA],
		SSHKey:     secret.Data[v1alpha1.SecretSSHKey],
		KnownHosts: secret.Data[v1alpha1.SecretKnownHosts],
	}, nil
}

// isCurrent reports whether w was started for the current state of object. A reconcile request needs a new worker,
// which fetches immediately and has no backoff.
func (w *worker) isCurrent(object *v1alpha1.GitSync) bool {
	return w.object.UID == object.UID && w.object.Generation == object.Generation &&
		w.object.Annotations[v1beta2.AnnotationRequestedAt] == object.Annotations[v1beta2.AnnotationRequestedAt]
}

func (w *worker) getLatestReport() *syncer.Report {
	if w == nil {
		return nil
	}
	return w.report.Load()
}

// OnWrite counts a write.
func (w *worker) OnWrite(object syncer.Object) {
	w.writeCounts[object.Action]++
	writesCounter.WithLabelValues(w.object.Namespace, w.object.Name, string(object.Action)).Inc()
}

// OnReport passes report to the reconciler, and records an Event if the result changed.
func (w *worker) OnReport(report syncer.Report) {
	w.report.Store(&report)
	request := reconcile.Request{NamespacedName: client.ObjectKeyFromObject(w.object)}
	if report.State == syncer.Progressing {
		w.queue.AddAfter(request, progressPeriod)
		return
	}
	w.queue.Add(request)

	eventType := corev1.EventTypeWarning
	reason := string(report.Reason)
	note := report.Message
	summary := syncer.Summary{Revision: report.Revision, State: report.State, Message: report.Message}
	if summary == w.lastEvent && (len(w.writeCounts) == 0 || report.State == syncer.Failed) {
		return
	}
	if report.State == syncer.Succeeded {
		eventType = corev1.EventTypeNormal
		reason = v1beta2.ReasonSucceeded
		note = fmt.Sprintf("%s: %d created, %d updated, %d pruned",
			formatSuccess(&report), w.writeCounts[syncer.Created], w.writeCounts[syncer.Updated], w.writeCounts[syncer.Pruned])
		clear(w.writeCounts)
	}
	w.lastEvent = summary
	w.events.Eventf(w.object, nil, eventType, reason, "Sync", "%s", truncateMessage(note))
	log.Log.Info(truncateMessage(note), "gitsync", request.String(), "reason", reason)
}
