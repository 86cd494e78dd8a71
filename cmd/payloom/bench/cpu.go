package bench

import (
	"fmt"
	"os"
	"time"

	"github.com/prometheus/procfs"
)

// userHz is how many of the ticks in /proc make a second.
const userHz = 100

// cpu is CPU time by who spent it. Payloom's includes that of the sandbox and of the load, which share its process.
type cpu struct {
	Payloom    float64 `json:"payloom"`
	PostgreSQL float64 `json:"postgresql"`
	Temporal   float64 `json:"temporal"`
}

// cpuSeconds returns what this process and its servers have used so far, or nothing where there is no /proc to tell.
func cpuSeconds() (used cpu) {
	all, _ := procfs.AllProcs()
	children := map[int][]procfs.ProcStat{}
	for _, process := range all {
		stat, err := process.Stat()
		if err != nil {
			continue // It has just exited.
		}
		children[stat.PPID] = append(children[stat.PPID], stat)
		if stat.PID == os.Getpid() {
			used.Payloom = stat.CPUTime()
		}
	}
	for _, server := range children[os.Getpid()] {
		seconds := server.CPUTime() + float64(server.CUTime+server.CSTime)/userHz
		for _, backend := range children[server.PID] {
			seconds += backend.CPUTime()
		}
		if server.Comm == "postgres" {
			used.PostgreSQL += seconds
		} else {
			used.Temporal += seconds
		}
	}
	return used
}

// cpuOf runs work, and returns the CPU seconds used and the time taken meanwhile.
func cpuOf(work func() error) (cpu, time.Duration, error) {
	before, started := cpuSeconds(), time.Now()
	err := work()
	elapsed, after := time.Since(started), cpuSeconds()
	return cpu{
		Payloom: after.Payloom - before.Payloom, PostgreSQL: after.PostgreSQL - before.PostgreSQL,
		Temporal: after.Temporal - before.Temporal,
	}, elapsed, err
}

func (c cpu) times(factor float64) cpu {
	return cpu{Payloom: c.Payloom * factor, PostgreSQL: c.PostgreSQL * factor, Temporal: c.Temporal * factor}
}

func (c cpu) total() float64 { return c.Payloom + c.PostgreSQL + c.Temporal }

func (c cpu) String() string {
	return fmt.Sprintf("%.3f (Payloom %.3f, PostgreSQL %.3f, Temporal %.3f)", c.total(), c.Payloom, c.PostgreSQL,
		c.Temporal)
}
