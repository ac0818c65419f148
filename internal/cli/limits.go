package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"logmill/internal/mapreduce"
	"logmill/internal/query"
)

const (
	minMemory = 1 << 20
	// workerMemory is the least that a worker needs for its buffers and a Parquet row group.
	workerMemory = 32 << 20
	// minHeap is what the program needs whatever the budget.
	minHeap = 48 << 20
	// programBytes is the part of the executable that a run touches.
	programBytes = 40 << 20
)

// addLimitFlags gives cmd the flags that bound its resources. Calling the result in RunE also holds the
// Go heap to its part of the budget; the limits returned are the part for the engine's tables.
func addLimitFlags(cmd *cobra.Command) func() (mapreduce.Limits, error) {
	flags := cmd.Flags()
	memory := flags.String("memory", "", "use at most this `SIZE` of memory, such as 512MiB (default: a quarter of the machine's)")
	workers := flags.Int("workers", 0, "use `N` cores (default: all)")
	tempDir := flags.String("temp-dir", "", "the `FOLDER` for spills and piped input (default: the system's)")
	return func() (mapreduce.Limits, error) {
		budget := defaultMemory()
		if *memory != "" {
			size, err := humanize.ParseBytes(*memory)
			budget = int64(size)
			if err != nil || budget < minMemory {
				return mapreduce.Limits{}, usagef("--memory %q: give a size of at least 1MiB, such as 512MiB or 4GiB", *memory)
			}
		}
		if flags.Changed("workers") && *workers < 1 {
			return mapreduce.Limits{}, usagef("--workers %d: give 1 or more", *workers)
		}
		heap := max(budget*3/8, minHeap)
		limits := mapreduce.Limits{Workers: *workers, Memory: max(budget-heap-programBytes, budget/8), TempDir: *tempDir}
		if cores := runtime.GOMAXPROCS(0); limits.Workers == 0 {
			limits.Workers = cores
		} else if limits.Workers < cores { // which binds the report and the garbage collector too
			runtime.GOMAXPROCS(limits.Workers)
		}
		limits.Workers = min(limits.Workers, int(max(budget/workerMemory, 2)))
		query.SetLimits(limits)
		debug.SetMemoryLimit(heap)
		debug.SetGCPercent(200) // the heap is small and holds only buffers; the limit bounds it
		return limits, nil
	}
}

func defaultMemory() int64 {
	const unknown = 4 << 30
	total, err := memlimit.FromSystem()
	if err != nil {
		total = unknown
	}
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return max(int64(total/4), 2*workerMemory)
}
