package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	restartDelay    = 500 * time.Millisecond
	stopGracePeriod = 10 * time.Second
	// maxStartAttempts is the number of exits of one process after which startup is aborted.
	maxStartAttempts = 3
)

// process is a supervised child process.
type process struct {
	name    string
	command []string
	// stopSignal is sent at shutdown.
	stopSignal syscall.Signal
}

// superviseProcesses runs processes, and restarts each that exits, until the sandbox shuts down. The processes of one
// call are stopped concurrently, and before those of earlier calls.
func (s *sandbox) superviseProcesses(processes ...process) {
	var tasks []func(context.Context)
	for _, p := range processes {
		tasks = append(tasks, func(ctx context.Context) { s.runWithRestart(ctx, p) })
	}
	s.runInBackground(tasks...)
}

func (s *sandbox) runWithRestart(ctx context.Context, p process) {
	for attempt := 1; ; attempt++ {
		err := p.run(ctx, s.dir)
		if ctx.Err() != nil {
			return
		}
		if attempt >= maxStartAttempts {
			logPath := s.dir.Log(p.name)
			s.abortStart(fmt.Errorf("%s failed to start (%w); last lines of %s:\n%s", p.name, err, logPath, readLogTail(logPath)))
		}
		s.printProgress("%s exited (%v); restarting it", p.name, err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(restartDelay):
		}
	}
}

// run runs p until it exits. The error is never nil, even for exit status 0.
func (p process) run(ctx context.Context, dir Dir) error {
	logFile, err := os.OpenFile(dir.Log(p.name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer logFile.Close()

	cmd := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	cmd.Dir = string(dir)
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	cmd.SysProcAttr = NewChildAttributes()
	cmd.WaitDelay = stopGracePeriod
	cmd.Cancel = func() error {
		_ = cmd.Process.Signal(syscall.SIGCONT) // A stopped process cannot handle stopSignal.
		return cmd.Process.Signal(p.stopSignal)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer os.Remove(dir.pidFile(p.name))
	if err := writeFileAtomically(dir.pidFile(p.name), []byte(strconv.Itoa(cmd.Process.Pid)+"\n")); err != nil {
		fmt.Fprintln(logFile, "write the PID file:", err)
	}
	if err := cmd.Wait(); err != nil {
		return err
	}
	return &exec.ExitError{ProcessState: cmd.ProcessState}
}

func readLogTail(path string) string {
	const lineCount = 15
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-lineCount):], "\n")
}
