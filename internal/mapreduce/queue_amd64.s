//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// MASKED loads the head at low and high into Y0 and Y1, given a short key's length in CX and the masks in R8.
#define MASKED(low, high) \
	SHLQ    $6, CX           \
	VMOVDQU (R8)(CX*1), Y0   \
	VMOVDQU 32(R8)(CX*1), Y1 \
	VPAND   low, Y0, Y0      \
	VPAND   high, Y1, Y1

// SCRAMBLE mixes a quarter of the head with its secret.
#define SCRAMBLE(quarter, secret) \
	VPXOR   secret, quarter, quarter \
	VAESENC secret, quarter, quarter \
	VAESENC secret, quarter, quarter

// func hashKeysAVX2(b *batch, secrets *[8]uint64, masks *[64][8]uint64)
TEXT ·hashKeysAVX2(SB), NOSPLIT, $0-24
	MOVQ    b+0(FP), SI
	MOVQ    secrets+8(FP), AX
	MOVQ    masks+16(FP), R8
	VMOVDQU (AX), X4
	VMOVDQU 16(AX), X5
	VMOVDQU 32(AX), X6
	VMOVDQU 48(AX), X7
	MOVQ    batch_n(SI), DX
	LEAQ    batch_emits(SI), SI
	JMP     test

loop:
	MOVQ emit_short(SI), CX
	MOVQ emit_hash(SI), BX
	CMPQ CX, $const_shortKey
	JA   home
	MASKED(emit_short(SI), emit_short+32(SI))
	VMOVDQU      Y0, emit_short(SI)
	VMOVDQU      Y1, emit_short+32(SI)
	VEXTRACTI128 $1, Y0, X2
	VEXTRACTI128 $1, Y1, X3
	SCRAMBLE(X0, X4)
	SCRAMBLE(X1, X5)
	SCRAMBLE(X2, X6)
	SCRAMBLE(X3, X7)
	VAESENC      X2, X0, X0
	VAESENC      X3, X1, X1
	VAESENC      X1, X0, X0
	VAESENC      X4, X0, X0
	VMOVQ        X0, BX
	MOVQ         BX, emit_hash(SI)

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

// func checkCandidatesAVX2(b *batch, words *uint64, masks *[64][8]uint64) uint32
TEXT ·checkCandidatesAVX2(SB), NOSPLIT, $0-28
	MOVQ   b+0(FP), SI
	MOVQ   words+8(FP), DI
	MOVQ   masks+16(FP), R8
	MOVQ   batch_n(SI), DX
	IMUL3Q $emit__size, DX, AX
	LEAQ   batch_emits(SI)(AX*1), SI
	XORL   R9, R9
	JMP    test

loop:
	// From the last emit to the first, each shifting its bit in. A long key differs in its length from offset 0.
	SUBQ    $emit__size, SI
	MOVQ    emit_short(SI), CX
	MOVL    emit_candidate(SI), BX
	XORL    R10, R10
	CMPQ    CX, $const_shortKey
	CMOVQHI R10, BX
	CMOVQHI R10, CX

	// The memory behind a short head may not have been prefetched. So its first half is read again, and the mask clears that.
	LEAQ    4(BX), AX
	CMPQ    CX, $24
	CMOVQLS BX, AX
	MASKED((DI)(BX*8), (DI)(AX*8))
	VPXOR   emit_short(SI), Y0, Y0
	VPXOR   emit_short+32(SI), Y1, Y1
	VPOR    Y0, Y1, Y0
	VPTEST  Y0, Y0
	SETEQ   R10
	LEAL    (R10)(R9*2), R9

test:
	DECQ DX
	JGE  loop
	VZEROUPPER
	MOVL R9, ret+24(FP)
	RET
