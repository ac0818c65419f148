//go:build !purego

#include "textflag.h"

// DIFFER sets result to the bytes that differ at an offset from SI and DI, within the next DX bytes, and takes
// 64 from DX, down to the zero in R9. R8 is all ones.
#define DIFFER(offset, result) \
	BZHIQ      DX, R8, AX                       \
	KMOVQ      AX, K1                           \
	VMOVDQU8.Z offset(SI), K1, Z16              \
	VPCMPB     $4, offset(DI), Z16, K1, result  \
	SUBQ       $64, DX                          \
	CMOVQLT    R9, DX

// func startsWithBothAVX512(text, first, second *byte, firstLength, secondLength int) bool
TEXT ·startsWithBothAVX512(SB), NOSPLIT, $0-41
	MOVQ     $-1, R8
	XORL     R9, R9
	MOVQ     text+0(FP), DI
	MOVQ     first+8(FP), SI
	MOVQ     firstLength+24(FP), DX
	DIFFER(0, K2)
	ADDQ     firstLength+24(FP), DI
	MOVQ     second+16(FP), SI
	MOVQ     secondLength+32(FP), DX
	DIFFER(0, K3)
	DIFFER(64, K4)
	DIFFER(128, K5)
	DIFFER(192, K6)
	KORQ     K2, K3, K2
	KORQ     K4, K5, K4
	KORQ     K2, K6, K2
	KORTESTQ K2, K4
	SETEQ    ret+40(FP)
	RET
