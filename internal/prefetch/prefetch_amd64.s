//go:build !purego

#include "textflag.h"

// func Lines(addresses []uintptr)
TEXT ·Lines(SB), NOSPLIT, $0-24
	MOVQ addresses_base+0(FP), SI
	MOVQ addresses_len+8(FP), CX
	JMP  test

loop:
	MOVQ       (SI)(CX*8), AX
	PREFETCHT0 (AX)

test:
	DECQ CX
	JGE  loop
	RET
