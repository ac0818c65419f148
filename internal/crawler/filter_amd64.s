//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// FILL sets each byte of y, whose low half is x.
#define FILL(value, x, y) \
	MOVL         $(value), AX; \
	VMOVD        AX, x; \
	VPBROADCASTB x, y

// FOLD folds the 32 bytes at CX. Adding Y8 makes the capitals the lowest signed bytes.
#define FOLD \
	VMOVDQU   (SI)(CX*1), Y0; \
	VPADDB    Y8, Y0, Y1; \
	VPCMPGTB  Y1, Y9, Y1; \
	VPAND     Y10, Y1, Y1; \
	VPCMPEQB  Y11, Y0, Y2; \
	VPOR      Y1, Y0, Y0; \
	VPBLENDVB Y2, Y10, Y0, Y0; \
	VMOVDQU   Y0, (DI)(CX*1)

// func foldAVX2(dst *byte, text []byte)
TEXT ·foldAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ text_base+8(FP), SI
	MOVQ text_len+16(FP), DX
	FILL(0x80-0x41, X8, Y8) // A
	FILL(0x80+26, X9, Y9)
	FILL(0x20, X10, Y10)    // a space, and the bit of lower case
	FILL(const_edge, X11, Y11)
	SUBQ $32, DX
	XORL CX, CX

loop:
	FOLD
	ADDQ $32, CX
	CMPQ CX, DX
	JLT  loop

	MOVQ    DX, CX // the last 32 overlap those before
	FOLD
	VMOVDQU Y11, 32(DI)(CX*1)
	VZEROUPPER
	RET

// windows spreads 11 bytes into the 8 windows of four that start in them.
DATA windows<>+0(SB)/8, $0x0403020103020100
DATA windows<>+8(SB)/8, $0x0605040305040302
DATA windows<>+16(SB)/8, $0x0807060507060504
DATA windows<>+24(SB)/8, $0x0a09080709080706
GLOBL windows<>(SB), RODATA|NOPTR, $32

// func siftAVX2(f *filter, a *foldedAgent)
TEXT ·siftAVX2(SB), NOSPLIT, $0-16
	MOVQ         f+0(FP), R8
	MOVQ         a+8(FP), DI
	MOVQ         foldedAgent_text(DI), SI
	LEAQ         foldedAgent_starts(DI), R9
	MOVQ         (foldedAgent_text+8)(DI), DX
	VMOVDQU      windows<>(SB), Y8
	MOVL         $const_slotFactor, AX
	VMOVD        AX, X9
	VPBROADCASTD X9, Y9
	VPCMPEQD     Y10, Y10, Y10
	VPSRLD       $27, Y10, Y10 // 31
	XORL         CX, CX
	XORL         BX, BX

starts:
	VBROADCASTI128 (SI)(CX*1), Y0
	VPSHUFB        Y8, Y0, Y0
	VPMULLD        Y9, Y0, Y1
	VPSRLD         $(32-const_filterBits), Y1, Y1
	VPCMPEQD       Y2, Y2, Y2
	VPXOR          X3, X3, X3
	VPGATHERDD     Y2, (R8)(Y1*4), Y3
	VPSRLD         $24, Y0, Y0
	VPANDN         Y10, Y0, Y0
	VPSLLVD        Y0, Y3, Y3 // the fourth byte's bit becomes the sign
	VMOVMSKPS      Y3, AX
	SHLQ           CX, AX
	ORQ            AX, BX
	MOVQ           BX, (R9)   // whole, since a load cannot be served from several stores
	ADDQ           $8, CX
	TESTB          $63, CX
	JNE            same
	ADDQ           $8, R9
	XORL           BX, BX

same:
	CMPQ           CX, DX
	JLT            starts

	FILL(0x40, X8, Y8)   // @
	FILL(0x3a, X9, Y9)   // :
	FILL(0x2f, X10, Y10) // /
	FILL(0x77, X11, Y11) // w
	FILL(0x2e, X12, Y12) // .
	VPXOR X7, X7, X7
	XORL  CX, CX

addresses:
	VMOVDQU  (SI)(CX*1), Y0
	VMOVDQU  1(SI)(CX*1), Y1
	VPCMPEQB Y8, Y0, Y2
	VPOR     Y2, Y7, Y7
	VPCMPEQB Y9, Y0, Y2
	VPCMPEQB Y10, Y1, Y3
	VPAND    Y2, Y3, Y2
	VPOR     Y2, Y7, Y7
	VPCMPEQB Y11, Y0, Y2
	VPCMPEQB Y12, Y1, Y3
	VPAND    Y2, Y3, Y2
	VPOR     Y2, Y7, Y7
	VPCMPEQB Y12, Y0, Y2
	VPCMPGTB Y8, Y1, Y3 // letters come after @
	VPAND    Y2, Y3, Y2
	VPOR     Y2, Y7, Y7
	ADDQ     $32, CX
	CMPQ     CX, DX
	JLT      addresses

	VPTEST Y7, Y7
	SETNE  foldedAgent_mayHoldAddress(DI)
	VZEROUPPER
	RET
