package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Names of the sandbox's processes, and of their .log and .pid files.
const (
	Supervisor        = "sandbox"
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
)

// GetOperatorName returns the process name of the replica with the 0-based index.
func GetOperatorName(index int) string { return "operator-" + strconv.Itoa(index) }

// Dir is the directory of a sandbox.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Kubeconfig returns the path of the administrator's kubeconfig, which exists only while the sandbox is ready.
func (d Dir) Kubeconfig() string { return d.path("kubeconfig") }

// AuditLog returns the path of the audit log, which has one JSON event for each request of an audited user.
func (d Dir) AuditLog() string { return d.path("audit.log") }

// Etcd returns the URL of etcd's client socket.
func (d Dir) Etcd() string { return "unix://" + d.path(etcdSocket) }

// Log returns the path of the file with the stdout and stderr of process.
func (d Dir) Log(process string) string { return d.path(process + ".log") }

func (d Dir) pidFile(process string) string { return d.path(process + ".pid") }

// PID returns the current process ID of process.
func (d Dir) PID(process string) (int, error) {
	text, err := os.ReadFile(d.pidFile(process))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// Endpoints are the addresses of one replica of the operator.
type Endpoints struct {
	Webhook string `json:"webhook"`
	Metrics string `json:"metrics"`
	Probe   string `json:"probe"`
}

// Replicas returns the path of a JSON list with the Endpoints of each replica.
func (d Dir) Replicas() string { return d.path("replicas.json") }

// removeStaleFiles removes the files of a sandbox that was killed. Its process IDs may have been reused.
func (d Dir) removeStaleFiles() {
	stale := []string{d.Kubeconfig(), d.Replicas(), d.pidFile(Etcd), d.pidFile(APIServer), d.pidFile(ControllerManager)}
	for i := range maxReplicas {
		stale = append(stale, d.pidFile(GetOperatorName(i)))
	}
	for _, path := range stale {
		os.Remove(path)
	}
}

// writeFileAtomically writes path with a rename, so that a process that polls it never reads partial content.
func writeFileAtomically(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// lock locks d against other sandboxes until the returned file is closed. It returns an error if d contains a
// kubeconfig that a sandbox did not write.
func (d Dir) lock() (*os.File, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	if _, err := os.Stat(d.path("lock")); err != nil {
		if _, err := os.Stat(d.Kubeconfig()); err == nil {
			return nil, fmt.Errorf("%s was not written by a sandbox and would be overwritten: choose another --dir", d.Kubeconfig())
		}
	}
	file, err := os.OpenFile(d.path("lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("another sandbox is running in %s: %w", d, err), file.Close())
	}
	return file, nil
}
