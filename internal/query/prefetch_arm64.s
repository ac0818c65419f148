//go:build !purego

#include "textflag.h"

// func prefetch(slot, entry *int64)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD slot+0(FP), R0
	MOVD entry+8(FP), R1
	PRFM (R0), PLDL1KEEP
	PRFM (R1), PLDL1KEEP
	PRFM 56(R1), PLDL1KEEP
	PRFM 88(R1), PLDL1KEEP
	RET
