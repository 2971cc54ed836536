package localpg

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// ordinaryToken is this process's token without the groups whose members postgres
// refuses to run for, as pg_ctl would make it. It is zero if the user is in none.
var ordinaryToken = sync.OnceValues(func() (windows.Token, error) {
	var refused []windows.SIDAndAttributes
	for _, group := range []windows.WELL_KNOWN_SID_TYPE{windows.WinBuiltinAdministratorsSid, windows.WinBuiltinPowerUsersSid} {
		sid, err := windows.CreateWellKnownSid(group)
		if err != nil {
			return 0, err
		}
		member, err := windows.Token(0).IsMember(sid) // zero stands for the caller's
		if err != nil {
			return 0, err
		}
		if member {
			refused = append(refused, windows.SIDAndAttributes{Sid: sid})
		}
	}
	if len(refused) == 0 {
		return 0, nil
	}
	token, err := tokenWithout(refused)
	if err != nil {
		return 0, err
	}
	return token, letUserOwn(token)
})

var createRestrictedToken = windows.NewLazySystemDLL("advapi32.dll").NewProc("CreateRestrictedToken")

func tokenWithout(groups []windows.SIDAndAttributes) (restricted windows.Token, err error) {
	var own windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_ALL_ACCESS, &own); err != nil {
		return 0, fmt.Errorf("OpenProcessToken: %w", err)
	}
	defer own.Close()
	const disableMaxPrivilege = 1
	ok, _, err := createRestrictedToken.Call(uintptr(own), disableMaxPrivilege,
		uintptr(len(groups)), uintptr(unsafe.Pointer(&groups[0])), 0, 0, 0, 0, uintptr(unsafe.Pointer(&restricted)))
	if ok == 0 {
		return 0, fmt.Errorf("CreateRestrictedToken: %w", err)
	}
	return restricted, nil
}

// letUserOwn opens to the token's user whatever is made with it. By default an administrator's
// pipes and processes are open only to Administrators, so the server could not use its own.
func letUserOwn(token windows.Token) error {
	user, err := token.GetTokenUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.SecurityDescriptorFromString("D:(A;;GA;;;" + user.User.Sid.String() + ")(A;;GA;;;BA)(A;;GA;;;SY)")
	if err != nil {
		return err
	}
	var info struct{ dacl *windows.ACL } // TOKEN_DEFAULT_DACL
	if info.dacl, _, err = descriptor.DACL(); err != nil {
		return err
	}
	defer runtime.KeepAlive(descriptor)
	return windows.SetTokenInformation(token, windows.TokenDefaultDacl, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
}
