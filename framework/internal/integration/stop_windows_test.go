package integration

import "syscall"

func stopProcess() {
	self, _ := syscall.GetCurrentProcess() // it cannot fail
	_, _, _ = syscall.NewLazyDLL("ntdll.dll").NewProc("NtSuspendProcess").Call(uintptr(self))
}
