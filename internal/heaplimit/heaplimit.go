// Package heaplimit raises the Go heap's limit by what a part of the program holds there in any case. Under a limit that
// it cannot meet, the garbage collector would run all the time and free nothing.
package heaplimit

import (
	"math"
	"runtime/debug"
	"sync"
)

var changing sync.Mutex

// Room is one part's addition to the limit. The zero Room adds nothing.
type Room struct{ bytes int64 }

// Resize does nothing if the heap has no limit.
func (r *Room) Resize(bytes int64) {
	changing.Lock()
	defer changing.Unlock()
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 {
		debug.SetMemoryLimit(limit - r.bytes + bytes)
		r.bytes = bytes
	}
}
