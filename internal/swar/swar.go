// Package swar tests the eight bytes of a word at once ("SIMD within a register"). Words are little-endian, and a
// test answers in the top bit of each byte. It is for code that runs for every line of a log.
package swar

const (
	// Ones times a byte is a word of eight such bytes.
	Ones = 0x0101010101010101
	// Highs is the top bit of each byte.
	Highs = 0x8080808080808080
)

// Within marks each byte that is from first to last, which are ASCII.
func Within(word uint64, first, last byte) uint64 {
	low := word &^ Highs
	return (low + Ones*uint64(0x80-first)) &^ (low + Ones*uint64(0x7f-last)) &^ word & Highs
}

// First marks the first byte that is c, and is 0 if there is none. It may mark later bytes too, and is quicker than Within.
func First(word uint64, c byte) uint64 {
	word ^= Ones * uint64(c)
	return (word - Ones) &^ word & Highs
}

// FirstBelow is First for a byte that is less than c, which is ASCII.
func FirstBelow(word uint64, c byte) uint64 { return (word - Ones*uint64(c)) &^ word & Highs }

// Gather packs a word's marks into eight bits, the first byte's lowest.
func Gather(marks uint64) uint64 { return marks * 0x0002040810204081 >> 56 }
