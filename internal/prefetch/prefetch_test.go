package prefetch

import "testing"

func TestAnyAddressIsHarmless(t *testing.T) {
	item := 7
	addresses := []uintptr{0, Address(&item), ^uintptr(0)}
	for n := range len(addresses) + 1 {
		Lines(addresses[:n])
	}
	if item != 7 || addresses[0] != 0 {
		t.Error("memory has changed")
	}
}
