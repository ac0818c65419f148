package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"logmill/internal/pipeline"
)

const eraseLine = "\r\x1b[K"

// progressBar is one line of a terminal.
type progressBar struct {
	out     io.Writer
	started time.Time
	drawn   bool
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newProgressBar returns nil unless out is a terminal.
func newProgressBar(out io.Writer) *progressBar {
	if !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &progressBar{out: out, started: time.Now()}
}

func (b *progressBar) draw(p pipeline.Progress) {
	b.drawn = true
	if p.Total == 0 {
		b.started = time.Now()
	}
	fmt.Fprint(b.out, eraseLine, progressLine(p, time.Since(b.started)))
}

func (b *progressBar) erase() {
	if b != nil && b.drawn {
		fmt.Fprint(b.out, eraseLine)
	}
}

func progressLine(p pipeline.Progress, elapsed time.Duration) string {
	const width = 20
	switch {
	case p.Finishing:
		return "Writing tables..."
	case p.Total == 0 && p.Done > 0:
		return humanize.IBytes(uint64(p.Done)) + " read"
	case p.Total == 0:
		return "Looking at the inputs..."
	}
	filled := int(width * p.Done / p.Total)
	line := fmt.Sprintf("[%s%s] %3d%% of %s", strings.Repeat("#", filled), strings.Repeat(" ", width-filled),
		100*p.Done/p.Total, humanize.IBytes(uint64(p.Total)))
	if p.Done > 0 {
		rate := float64(p.Done) / elapsed.Seconds()
		left := time.Duration(float64(p.Total-p.Done) / rate * float64(time.Second))
		line += fmt.Sprintf(", %s/s, %s left", humanize.IBytes(uint64(rate)), left.Round(time.Second))
	}
	return line
}
