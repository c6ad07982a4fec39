// Package sandbox runs a Kubernetes control plane and Capstan's operator as child processes that listen only on
// loopback. It restarts a process that exits, and stores all state in one directory. It runs no containers.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	startTimeout = 5 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Options configure a sandbox.
type Options struct {
	Dir      string
	Replicas int
	// NoOperator skips installing and starting the operator. Objects from an earlier run remain, including webhooks.
	NoOperator    bool
	OperatorFlags []string
	// AuditUsers are the users whose requests are written to the audit log, in addition to OperatorUser.
	AuditUsers []string
	// Progress receives a line for each startup step and each process restart.
	Progress io.Writer
}

type sandbox struct {
	Options
	dir         Dir
	ports       portBlock
	credentials credentials
	adminConfig *rest.Config
	admin       kubernetes.Interface

	// abortStart cancels the context of start. It has no effect once the sandbox is ready.
	abortStart    context.CancelCauseFunc
	cleanups      []func()
	progressMutex sync.Mutex
}

// Run runs a sandbox until ctx is done, and returns after all its processes have exited.
func Run(ctx context.Context, options Options) error {
	if options.Replicas < 1 || options.Replicas > maxReplicas {
		return fmt.Errorf("--replicas is %d, but must be from 1 to %d", options.Replicas, maxReplicas)
	}
	if options.Dir == "" {
		return errors.New("--dir is empty")
	}
	path, err := filepath.Abs(options.Dir)
	if err != nil {
		return err
	}
	s := &sandbox{Options: options, dir: Dir(path)}
	defer s.shutDown()

	startTime := time.Now()
	if err := s.start(ctx); err != nil {
		if ctx.Err() != nil {
			return nil // Cancellation during startup is not an error.
		}
		return err
	}
	s.printProgress("Ready after %.1f s. Use it with:\n  export KUBECONFIG=%s", time.Since(startTime).Seconds(), s.dir.Kubeconfig())
	<-ctx.Done()
	return nil
}

func (s *sandbox) start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ctx, s.abortStart = context.WithCancelCause(ctx)

	steps := []func(context.Context) error{
		s.prepare, s.startAPIServer,
		// Install the CRDs before kube-controller-manager starts, because it refreshes discovery only every 30 s.
		s.installOperator, s.startControllers, s.startOperator,
		s.waitForControllers, s.waitForOperator,
	}
	if s.NoOperator {
		steps = []func(context.Context) error{s.prepare, s.startAPIServer, s.startControllers, s.waitForControllers}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.addCleanup(func() { os.Remove(s.dir.Kubeconfig()) })
	return WriteKubeconfig(s.dir.Kubeconfig(), s.adminConfig, "default")
}

// prepare locks the directory, reserves the ports and loads the credentials.
func (s *sandbox) prepare(context.Context) error {
	lock, err := s.dir.lock()
	if err != nil {
		return err
	}
	s.addCleanup(func() {
		os.Remove(s.dir.pidFile(Supervisor))
		lock.Close()
	})
	s.dir.removeStaleFiles()
	if err := writeFileAtomically(s.dir.pidFile(Supervisor), []byte(strconv.Itoa(os.Getpid())+"\n")); err != nil {
		return err
	}

	var reservation io.Closer
	s.ports, reservation, err = reservePorts(s.dir)
	if err != nil {
		return err
	}
	s.addCleanup(func() { reservation.Close() })

	s.credentials, err = loadCredentials(s.dir)
	if err != nil {
		return fmt.Errorf("set up credentials: %w", err)
	}
	s.adminConfig = s.newRESTConfig(s.credentials.AdminToken)
	s.admin, err = kubernetes.NewForConfig(s.adminConfig)
	return err
}

// addCleanup registers cleanup for shutDown, which calls the functions in reverse order.
func (s *sandbox) addCleanup(cleanup func()) {
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *sandbox) shutDown() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// runInBackground runs tasks concurrently, and registers a cleanup that cancels them and waits for them to return.
func (s *sandbox) runInBackground(tasks ...func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	s.addCleanup(func() {
		cancel()
		running.Wait()
	})
}

func (s *sandbox) printProgress(format string, args ...any) {
	s.progressMutex.Lock()
	defer s.progressMutex.Unlock()
	fmt.Fprintf(s.Progress, format+"\n", args...)
}

// waitUntil polls check until it returns nil. If ctx is done first, the error includes the last error of check.
func waitUntil(ctx context.Context, description string, check func() error) error {
	var lastErr error
	for {
		err := check()
		if err == nil {
			return nil
		}
		if lastErr == nil || ctx.Err() == nil {
			lastErr = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s (%w): %w", description, lastErr, context.Cause(ctx))
		case <-time.After(pollInterval):
		}
	}
}
