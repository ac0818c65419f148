package heaplimit

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestRoomsAddUpAndLeaveTheLimitAsItWas(t *testing.T) {
	const limit = 1 << 30
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	var a, b Room
	for _, step := range []struct {
		room        *Room
		bytes, want int64
	}{{&a, 100, 100}, {&b, 20, 120}, {&a, 3, 23}, {&b, 0, 3}, {&a, 0, 0}} {
		step.room.Resize(step.bytes)
		if added := debug.SetMemoryLimit(-1) - limit; added != step.want {
			t.Fatalf("the limit has grown by %d, want %d", added, step.want)
		}
	}
}

func TestAHeapWithoutALimitStaysSo(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	new(Room).Resize(100)
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		t.Fatalf("the limit is %d", limit)
	}
}
