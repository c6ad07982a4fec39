package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/capstan-gitops/capstan/internal/sandbox"
)

// GetRepoPath returns the absolute path of a file in this repository: GetRepoPath("examples", "quickstart").
func GetRepoPath(elements ...string) string {
	dir, _ := os.Getwd() // Tests run in their package's directory.
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, filepath.Join(elements...))
}

func findProgram(name string) (string, error) {
	path, hint := name, ""
	if !filepath.IsAbs(name) {
		path = GetRepoPath("bin", name)
		hint = ": run `make build` first"
	}
	// The Stat call also makes `go test` invalidate its cached result when the executable changes.
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w%s", err, hint)
	}
	return path, nil
}

// Command is an invocation of an executable.
type Command struct {
	// Program is a name in bin/, or an absolute path. It defaults to capstan.
	Program string
	Args    []string
	// Env is appended to the test's environment, in which KUBECONFIG is set to the null device.
	Env   []string
	Dir   string
	Stdin string
}

// Result is the output and exit status of a command.
type Result struct {
	Stdout, Stderr string
	ExitStatus     int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.ExitStatus, r.Stdout, r.Stderr)
}

// AssertExit fails the test unless the command exited with exitStatus and its stdout and stderr together contain all
// substrings.
func (r Result) AssertExit(t testing.TB, exitStatus int, substrings ...string) Result {
	t.Helper()
	if r.ExitStatus != exitStatus {
		t.Fatalf("expected exit status %d, got %v", exitStatus, r)
	}
	Must(t, CheckContains(r.Stdout+r.Stderr, substrings...))
	return r
}

// RunCapstan runs capstan with no cluster.
func RunCapstan(t testing.TB, args ...string) Result {
	t.Helper()
	return Command{Args: args}.Run(t)
}

// NewCommand returns a command that runs capstan as the sandbox's administrator.
func (c *Cluster) NewCommand(args ...string) Command {
	return Command{Args: args, Env: []string{"KUBECONFIG=" + c.Dir.Kubeconfig()}}
}

// RunCapstan runs capstan as the sandbox's administrator.
func (c *Cluster) RunCapstan(t testing.TB, args ...string) Result {
	t.Helper()
	return c.NewCommand(args...).Run(t)
}

// Run runs the command and waits for it to exit.
func (c Command) Run(t testing.TB) Result {
	t.Helper()
	return c.Start(t).Wait(t)
}

// Process is a command that runs in the background, and is killed when the test ends.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
}

// Start runs the command in the background.
func (c Command) Start(t testing.TB) *Process {
	t.Helper()
	path, err := findProgram(cmp.Or(c.Program, "capstan"))
	Must(t, err)
	p := &Process{cmd: exec.CommandContext(t.Context(), path, c.Args...), exited: make(chan struct{})}
	// Override KUBECONFIG, so that a command never connects to the developer's cluster.
	p.cmd.Env = slices.Concat(os.Environ(), []string{"KUBECONFIG=" + os.DevNull, "KUBECACHEDIR=" + t.TempDir()}, c.Env)
	p.cmd.Dir = c.Dir
	p.cmd.Stdin = strings.NewReader(c.Stdin)
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.SysProcAttr = sandbox.NewChildAttributes()
	p.cmd.Cancel = func() error { return syscall.Kill(-p.PID(), syscall.SIGKILL) } // Kill the process group.
	p.cmd.WaitDelay = time.Second
	Must(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() { <-p.exited })
	return p
}

// PID returns the process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// State returns the exit state and resource usage. It is nil until Wait has returned.
func (p *Process) State() *os.ProcessState { return p.cmd.ProcessState }

// IsRunning reports whether the process has not exited.
func (p *Process) IsRunning() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Output returns the output so far: stdout, then stderr.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// WaitOutput waits until the process output contains all substrings.
func (p *Process) WaitOutput(t testing.TB, substrings ...string) {
	t.Helper()
	WaitUntil(t, func() error { return CheckContains(p.Output(), substrings...) })
}

// Stop sends signal and waits for the process to exit.
func (p *Process) Stop(t testing.TB, signal syscall.Signal) Result {
	t.Helper()
	Must(t, p.cmd.Process.Signal(signal))
	return p.Wait(t)
}

// Wait waits for the process to exit. ExitStatus is -1 if a signal killed it.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(3 * WaitTimeout): // Exceeds every --timeout that a test passes to a command.
		t.Fatalf("%v is still running; output:\n%s", p.cmd, p.Output())
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), ExitStatus: p.cmd.ProcessState.ExitCode()}
}

// syncBuffer can be read while a process writes it.
type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
