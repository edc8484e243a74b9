//go:build !purego

#include "textflag.h"

// Each distance function takes 16 points at a time, and sums their squares in Y0 to Y3.
//
//	SI, R8, R9  first, stride, n
//	R10, R11    the point or box, and its length
//	CX          points done
//	DI, BX, DX  at the current axis: the points, the point or box, the axes left

#define START \
	LEAQ   (SI)(CX*8), DI; \
	MOVQ   R10, BX;        \
	MOVQ   R11, DX;        \
	VXORPD Y0, Y0, Y0;     \
	VXORPD Y1, Y1, Y1;     \
	VXORPD Y2, Y2, Y2;     \
	VXORPD Y3, Y3, Y3

// FROM_POINT adds the squared distance from Y4.
#define FROM_POINT(offset, sum) \
	VSUBPD offset(DI), Y4, Y6; \
	VMULPD Y6, Y6, Y6;         \
	VADDPD Y6, sum, sum

// FROM_SPAN adds the squared distance from the nearest value between Y4 and Y5.
#define FROM_SPAN(offset, sum) \
	VMAXPD offset(DI), Y4, Y6; \
	VMINPD Y5, Y6, Y6;         \
	VSUBPD offset(DI), Y6, Y6; \
	VMULPD Y6, Y6, Y6;         \
	VADDPD Y6, sum, sum

#define EACH(add) add(0, Y0); add(32, Y1); add(64, Y2); add(96, Y3)

#define NEXT_AXIS(size) \
	LEAQ (DI)(R8*8), DI; \
	ADDQ $size, BX;      \
	DECQ DX

// COMPARE sets bits of AX, from bit CX, for the sums that are at most Y7.
#define COMPARE(sum) \
	VCMPPD    $2, Y7, sum, sum; \
	VMOVMSKPD sum, DX;          \
	SHLQ      CX, DX;           \
	ORQ       DX, AX;           \
	ADDQ      $4, CX

TEXT ·vectorSquares(SB), NOSPLIT, $0-56
	MOVQ first+0(FP), SI
	MOVQ stride+8(FP), R8
	MOVQ n+16(FP), R9
	MOVQ p_base+24(FP), R10
	MOVQ p_len+32(FP), R11
	MOVQ buf+48(FP), AX
	XORL CX, CX

points:
	START

axis:
	VBROADCASTSD (BX), Y4
	EACH(FROM_POINT)
	NEXT_AXIS(8)
	JNZ          axis

	VMOVUPD Y0, (AX)(CX*8)
	VMOVUPD Y1, 32(AX)(CX*8)
	VMOVUPD Y2, 64(AX)(CX*8)
	VMOVUPD Y3, 96(AX)(CX*8)
	ADDQ    $16, CX
	CMPQ    CX, R9
	JLT     points
	VZEROUPPER
	RET

TEXT ·vectorWithin(SB), NOSPLIT, $0-64
	MOVQ         first+0(FP), SI
	MOVQ         stride+8(FP), R8
	MOVQ         n+16(FP), R9
	MOVQ         p_base+24(FP), R10
	MOVQ         p_len+32(FP), R11
	VBROADCASTSD limit+48(FP), Y7
	XORL         CX, CX
	XORL         AX, AX

points:
	START

axis:
	VBROADCASTSD (BX), Y4
	EACH(FROM_POINT)
	NEXT_AXIS(8)
	JNZ          axis

	COMPARE(Y0); COMPARE(Y1); COMPARE(Y2); COMPARE(Y3)
	CMPQ CX, R9
	JLT  points
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

TEXT ·vectorNear(SB), NOSPLIT, $0-64
	MOVQ         first+0(FP), SI
	MOVQ         stride+8(FP), R8
	MOVQ         n+16(FP), R9
	MOVQ         box_base+24(FP), R10
	MOVQ         box_len+32(FP), R11
	VBROADCASTSD limit+48(FP), Y7
	XORL         CX, CX
	XORL         AX, AX

points:
	START

axis:
	VBROADCASTSD (BX), Y4
	VBROADCASTSD 8(BX), Y5
	EACH(FROM_SPAN)
	NEXT_AXIS(16)
	JNZ          axis

	COMPARE(Y0); COMPARE(Y1); COMPARE(Y2); COMPARE(Y3)
	CMPQ CX, R9
	JLT  points
	MOVQ AX, ret+56(FP)
	VZEROUPPER
	RET

// ABOVE sets four bits of AX, from bit i, for the keys from i on that exceed Y7.
#define ABOVE(i) \
	VCMPPD    $1, (8*(i))(SI), Y7, Y0; \
	VMOVMSKPD Y0, DX;                  \
	SHLQ      $(i), DX;                \
	ORQ       DX, AX

#define ABOVE16(i) ABOVE(i); ABOVE(i+4); ABOVE(i+8); ABOVE(i+12)

TEXT ·vectorAbove(SB), NOSPLIT, $0-40
	MOVQ         first+0(FP), SI
	VBROADCASTSD cut+8(FP), Y7
	MOVQ         marks_base+16(FP), DI
	MOVQ         marks_len+24(FP), CX

word:
	XORL AX, AX
	ABOVE16(0); ABOVE16(16); ABOVE16(32); ABOVE16(48)
	MOVQ AX, (DI)
	ADDQ $512, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

// It starts from the last four values, so that the loop may stop short of the end.
TEXT ·vectorSpan(SB), NOSPLIT, $0-40
	MOVQ    values_base+0(FP), SI
	MOVQ    values_len+8(FP), CX
	LEAQ    -32(SI)(CX*8), DI
	VMOVUPD (DI), Y0
	VMOVUPD Y0, Y1

four:
	VMINPD (SI), Y0, Y0
	VMAXPD (SI), Y1, Y1
	ADDQ   $32, SI
	CMPQ   SI, DI
	JCS    four

	VEXTRACTF128 $1, Y0, X2
	VEXTRACTF128 $1, Y1, X3
	VMINPD       X2, X0, X0
	VMAXPD       X3, X1, X1
	VPERMILPD    $1, X0, X2
	VPERMILPD    $1, X1, X3
	VMINSD       X2, X0, X0
	VMAXSD       X3, X1, X1
	VMOVSD       X0, lo+24(FP)
	VMOVSD       X1, hi+32(FP)
	VZEROUPPER
	RET
