//go:build !purego

#include "textflag.h"

// Each function takes 16 points at a time, and sums their squares in Y0 to Y3.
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
