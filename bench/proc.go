package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// The instruments here read /proc, and give zero where there is none.

// serverCPU is the time used by a postmaster and its children, living and dead.
// One that is reaped during the reading would be in neither count, so that starts it again.
func serverCPU(postmaster int) time.Duration {
	children := func() string {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", postmaster))
		return string(list)
	}
	for {
		before := children()
		total := processCPU(fmt.Sprint(postmaster))
		for pid := range strings.FieldsSeq(before) {
			total += processCPU(pid)
		}
		if children() == before {
			return total
		}
	}
}

// processCPU is the time used by a process and its dead children.
func processCPU(pid string) (total time.Duration) {
	const tick = 10 * time.Millisecond
	threads, _ := os.ReadDir("/proc/" + pid + "/task")
	for _, thread := range threads { // in nanoseconds, which an idle process needs
		var ran time.Duration
		stat, _ := os.ReadFile("/proc/" + pid + "/task/" + thread.Name() + "/schedstat")
		_, _ = fmt.Sscan(string(stat), &ran)
		total += ran
	}
	first := 13 // cutime and cstime
	if total == 0 {
		first = 11 // and utime and stime, on a kernel that has no schedstat
	}
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for i := first; i <= 14 && i < len(fields); i++ {
		var ticks time.Duration
		_, _ = fmt.Sscan(fields[i], &ticks)
		total += ticks * tick
	}
	return total
}

// peakMemory is a process's largest resident size in MB.
func peakMemory(pid int) (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &mb)
	return mb / 1000
}
