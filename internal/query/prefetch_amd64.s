//go:build !purego

#include "textflag.h"

// func prefetch(slot, entry *int64)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ       slot+0(FP), AX
	MOVQ       entry+8(FP), BX
	PREFETCHT0 (AX)
	PREFETCHT0 (BX)
	PREFETCHT0 56(BX)
	PREFETCHT0 88(BX)
	RET
