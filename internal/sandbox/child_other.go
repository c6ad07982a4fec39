//go:build !linux

package sandbox

import "syscall"

// ChildAttributes keep the terminal's interrupt from a child, so that its parent
// can stop it in good order. Only Linux can also tie its life to the parent's.
func ChildAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
