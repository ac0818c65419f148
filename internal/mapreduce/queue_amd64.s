//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// HEAD_MASK sets K1 to the bytes of an entry's head, given a short key's length in CX and all ones in R8.
#define HEAD_MASK \
	ADDQ  $8, CX     \
	BZHIQ CX, R8, AX \
	KMOVQ AX, K1

// func hashKeysAVX512(b *batch, secrets *[8]uint64)
TEXT ·hashKeysAVX512(SB), NOSPLIT, $0-16
	MOVQ      b+0(FP), SI
	MOVQ      secrets+8(FP), AX
	VMOVDQU64 (AX), Z1
	MOVQ      batch_n(SI), DX
	LEAQ      batch_emits(SI), SI
	MOVQ      $-1, R8
	JMP       test

loop:
	MOVQ emit_short(SI), CX
	MOVQ emit_hash(SI), BX
	CMPQ CX, $const_shortKey
	JA   home
	HEAD_MASK
	VMOVDQU8.Z    emit_short(SI), K1, Z0
	VMOVDQU64     Z0, emit_short(SI)
	VPXORQ        Z1, Z0, Z0
	VAESENC       Z1, Z0, Z0
	VAESENC       Z1, Z0, Z0
	VEXTRACTI64X4 $1, Z0, Y2
	VAESENC       Y2, Y0, Y0
	VEXTRACTI128  $1, Y0, X2
	VAESENC       X2, X0, X0
	VAESENC       X1, X0, X0
	VMOVQ         X0, BX
	MOVQ          BX, emit_hash(SI)

home:
	MOVQ       emit_table(SI), DI
	MOVQ       table_shift(DI), CX
	SHRXQ      CX, BX, BX
	MOVQ       table_slots(DI), DI
	PREFETCHT0 (DI)(BX*8)
	PREFETCHT0 16(DI)(BX*8)
	ADDQ       $emit__size, SI

test:
	DECQ DX
	JGE  loop
	VZEROUPPER
	RET

// func checkCandidatesAVX512(b *batch, words *uint64) uint32
TEXT ·checkCandidatesAVX512(SB), NOSPLIT, $0-20
	MOVQ   b+0(FP), SI
	MOVQ   words+8(FP), DI
	MOVQ   batch_n(SI), DX
	IMUL3Q $emit__size, DX, AX
	LEAQ   batch_emits(SI)(AX*1), SI
	MOVQ   $-1, R8
	XORL   R9, R9
	JMP    test

loop:
	// From the last emit to the first, each shifting its bit in. A long key differs in its length from offset 0.
	SUBQ      $emit__size, SI
	MOVQ      emit_short(SI), CX
	MOVL      emit_candidate(SI), BX
	XORL      R10, R10
	CMPQ      CX, $const_shortKey
	CMOVQHI   R10, BX
	CMOVQHI   R10, CX
	HEAD_MASK
	VMOVDQU64 emit_short(SI), Z0
	VPCMPB    $4, (DI)(BX*8), Z0, K1, K2
	KORTESTQ  K2, K2
	SETEQ     R10
	LEAL      (R10)(R9*2), R9

test:
	DECQ DX
	JGE  loop
	VZEROUPPER
	MOVL R9, ret+16(FP)
	RET

