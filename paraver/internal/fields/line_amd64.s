//go:build !purego

#include "textflag.h"

// The 16 bytes at align+n shuffle n digits to the end of a register, after zeros.
DATA align<>+0(SB)/8, $0x8080808080808080
DATA align<>+8(SB)/8, $0x8080808080808080
DATA align<>+16(SB)/8, $0x0706050403020100
DATA align<>+24(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL align<>(SB), RODATA|NOPTR, $32

DATA words<>+0(SB)/4, $0x30303030  // '0'
DATA words<>+4(SB)/4, $0x76767676  // lifts a byte above 9 to the sign bit
DATA words<>+8(SB)/4, $0x010a010a  // 10, 1
DATA words<>+12(SB)/4, $0x00010064 // 100, 1
DATA words<>+16(SB)/4, $0x00012710 // 10000, 1
GLOBL words<>(SB), RODATA|NOPTR, $20

// func vector(dst []uint64, text []byte, at int) (n, next int)
//
// SI is the start of a number and CX its end, BX the start of the window and AX
// the window's non-digits from CX on, and R11 counts the numbers.
TEXT ·vector(SB), NOSPLIT, $0-72
	MOVQ         dst_base+0(FP), DI
	MOVQ         text_base+24(FP), SI
	ADDQ         at+48(FP), SI
	XORQ         R11, R11
	LEAQ         align<>(SB), R8
	VPBROADCASTD words<>+0(SB), Y3
	VPBROADCASTD words<>+4(SB), Y4
	VPBROADCASTD words<>+8(SB), X5
	VPBROADCASTD words<>+12(SB), X6
	VPBROADCASTD words<>+16(SB), X7

window:
	MOVQ      SI, BX
	VPXOR     (SI), Y3, Y1
	VPXOR     32(SI), Y3, Y2
	VPADDUSB  Y4, Y1, Y1
	VPADDUSB  Y4, Y2, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, DX
	SHLQ      $32, DX
	ORQ       DX, AX

number:
	TZCNTQ AX, CX
	ADDQ   BX, CX
	MOVQ   CX, DX
	SUBQ   SI, DX
	DECQ   DX
	CMPQ   DX, $15
	JAE    odd

	// Join the digits by twos, fours and eights, and then the two eights.
	VPXOR      (SI), X3, X1
	VPSHUFB    1(R8)(DX*1), X1, X1
	VPMADDUBSW X5, X1, X1
	VPMADDWD   X6, X1, X1
	VPACKUSDW  X1, X1, X1
	VPMADDWD   X7, X1, X1
	VMOVQ      X1, R9
	MOVL       R9, R10
	SHRQ       $32, R9
	IMUL3Q     $100000000, R10, R10
	ADDQ       R10, R9
	MOVQ       R9, (DI)(R11*8)
	INCQ       R11

	LEAQ  1(CX), SI
	CMPB  (CX), $':'
	JNE   end
	BLSRQ AX, AX
	JNZ   number
	JMP   window

end:
	CMPB (CX), $'\n'
	JEQ  done
	CMPW (CX), $0x0a0d // CRLF
	JNE  odd
	INCQ SI

done:
	SUBQ text_base+24(FP), SI
	MOVQ R11, n+56(FP)
	MOVQ SI, next+64(FP)
	VZEROUPPER
	RET

odd:
	MOVQ $0, n+56(FP)
	MOVQ $0, next+64(FP)
	VZEROUPPER
	RET
