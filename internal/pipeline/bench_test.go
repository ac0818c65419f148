package pipeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"logmill/mapreduce/local"
)

// BenchmarkRun is also the workload that `make profile` records for the compiler.
func BenchmarkRun(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(200)) // as the command line does
	for _, shape := range []string{"-format combined", "-open 20000 -weeks 1", "-wide", "-format common", "-format json", "-format w3c", "gzip"} {
		log := filepath.Join(b.TempDir(), "access.log")
		script := `go run ../../scripts/genlog -seed 3 -lines 2000000 -weeks 3 ` + strings.Replace(shape, "gzip", "| gzip -1", 1) + ` >"$0"`
		if out, err := exec.Command("sh", "-c", script, log).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		for name, chosen := range map[string][]string{"core": {"status", "crawlers"}, "all": nil} {
			b.Run(shape+" "+name, func(b *testing.B) {
				options := optionsFor(filepath.Join(b.TempDir(), "out"), log)
				options.Choices.Jobs, options.Runner = chosen, local.Runner{Workers: 2, Memory: 2 << 30}
				for b.Loop() {
					if _, err := Run(b.Context(), options); err != nil {
						b.Fatal(err)
					}
					_ = os.RemoveAll(options.Dir)
				}
			})
		}
		_ = os.Remove(log)
	}
}
