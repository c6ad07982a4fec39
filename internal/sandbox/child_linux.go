package sandbox

import "syscall"

// NewChildAttributes returns attributes that put a child in its own process group, so that a terminal's SIGINT reaches
// only the parent, which then stops its children in order. The child receives SIGKILL if the parent exits first.
func NewChildAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
