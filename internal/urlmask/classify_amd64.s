//go:build !purego

#include "textflag.h"

DATA bytes<>+0(SB)/4, $0x2f2f2f2f
DATA bytes<>+4(SB)/4, $0x2e2e2e2e
DATA bytes<>+8(SB)/4, $0x0f0f0f0f
GLOBL bytes<>(SB), RODATA|NOPTR, $12

// EQUAL sets AX to a bit for each byte of a and then of b that is as in wanted.
#define EQUAL(a, b, wanted) \
	VPCMPEQB  a, wanted, Y6 \
	VPCMPEQB  b, wanted, Y7 \
	VPMOVMSKB Y6, AX        \
	VPMOVMSKB Y7, BX        \
	SHLQ      $32, BX       \
	ORQ       BX, AX

// LOOK_UP makes 0 of each byte that is not plain, given 15 in Y2 and the tables in Y3 and Y4.
#define LOOK_UP(v) \
	VPSRLW  $4, v, Y5  \
	VPAND   Y2, Y5, Y5 \
	VPSHUFB Y5, Y4, Y5 \
	VPSHUFB v, Y3, v   \
	VPAND   Y5, v, v

// func classifyAVX2(text *[Width]byte, tables *[2][16]byte) (slashes, dots, others uint64)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-40
	MOVQ           text+0(FP), SI
	MOVQ           tables+8(FP), DI
	VMOVDQU        (SI), Y0
	VMOVDQU        32(SI), Y1
	VPBROADCASTD   bytes<>+0(SB), Y2
	EQUAL(Y0, Y1, Y2)
	MOVQ           AX, slashes+16(FP)
	VPBROADCASTD   bytes<>+4(SB), Y2
	EQUAL(Y0, Y1, Y2)
	MOVQ           AX, dots+24(FP)
	VPBROADCASTD   bytes<>+8(SB), Y2
	VBROADCASTI128 (DI), Y3
	VBROADCASTI128 16(DI), Y4
	LOOK_UP(Y0)
	LOOK_UP(Y1)
	VPXOR          Y2, Y2, Y2
	EQUAL(Y0, Y1, Y2)
	MOVQ           AX, others+32(FP)
	VZEROUPPER
	RET
