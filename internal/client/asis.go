package client

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"logmill/internal/swar"
)

// Nearly every client is already in its normal form. These tests say so without parsing it.

// isPlain reports whether text holds no colon or comma and starts with no bracket: it is an IPv4 address or a name.
func isPlain(text []byte) bool {
	return bytes.IndexByte(text, ':') < 0 && bytes.IndexByte(text, ',') < 0 && (len(text) == 0 || text[0] != '[')
}

// isCanonicalIPv6 recognises the usual addresses that are already spelled as RFC 5952 asks. It leaves those with
// a zero group, or with a colon at either end, to the full parser.
func isCanonicalIPv6(text []byte) bool {
	if len(text) < 8 || len(text) > len("1111:2222:3333:4444:5555:6666:7777:8888") {
		return false
	}
	var colons, zeros, foreign uint64 // in the first two, bit i stands for text[i]
	for i := 0; i < len(text); i += 8 {
		at := uint(min(i, len(text)-8)) & 63
		w := binary.LittleEndian.Uint64(text[at:])
		foreign |= ^(swar.Within(w, '0', ':') | swar.Within(w, 'a', 'f'))
		colons |= swar.Gather(swar.Within(w, ':', ':')) << at
		zeros |= swar.Gather(swar.Within(w, '0', '0')) << at
	}
	last := uint64(1) << (len(text) - 1)
	digits := (last<<1 - 1) &^ colons
	starts, gaps := digits&^(digits<<1), colons&(colons<<1)
	tooLong := digits & (digits << 1) & (digits << 2) & (digits << 3) & (digits << 4)
	if foreign&swar.Highs|starts&zeros|tooLong|colons&(last|1)|gaps&(gaps-1) != 0 {
		return false
	}
	groups := bits.OnesCount64(starts)
	return gaps == 0 && groups == 8 || gaps != 0 && groups <= 6
}
