package texthash

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
)

func TestHashIgnoresWhatFollowsTheText(t *testing.T) {
	for length := range 2 * maxBlocks * Block {
		text := bytes.Repeat([]byte("abcdefg"), 200)[:length]
		other := append(slices.Clone(text), bytes.Repeat([]byte{0xff}, Block)...)[:length]
		if want := Of(slices.Clip(text)); Of(text) != want || Of(other) != want {
			t.Fatalf("%d bytes have several hashes", length)
		}
		if to := make([]byte, length+Block); Copy(to, other) != Of(text) || !bytes.HasPrefix(to, text) {
			t.Fatalf("%d bytes are not copied, or then have another hash", length)
		}
	}
}

func TestNearTextsDifferInTheTopOfEachHalf(t *testing.T) {
	seen := map[uint64]string{}
	add := func(name string, h Hash) {
		key := h.High&^(1<<32-1) | h.Low>>32
		if other, taken := seen[key]; taken {
			t.Fatalf("%s collides with %s", name, other)
		}
		seen[key] = name
	}
	for length := range 200 {
		text := make([]byte, length)
		add(fmt.Sprint(length, " zeros"), Of(text))
		for bit := range 8 * length {
			text[bit/8] ^= 1 << (bit % 8)
			add(fmt.Sprintf("bit %d of %d bytes", bit, length), Of(text))
			text[bit/8] = 0
		}
	}
	for a := range 100 {
		for b := range 100 {
			add(fmt.Sprint(a, " with ", b), Of(fmt.Append(nil, a)).With(uint64(b%10)<<32, uint64(b/10)))
		}
	}
}
