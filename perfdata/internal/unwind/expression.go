package unwind

// The operations of DWARF expressions that compilers and linkers put in call frame
// information: for the procedure linkage table, signal frames and realigned stacks.
const (
	opDeref      = 0x06
	opConst1u    = 0x08 // then 1s, 2u, 2s and so on
	opConst8s    = 0x0f
	opConstu     = 0x10
	opConsts     = 0x11
	opDup        = 0x12
	opDrop       = 0x13
	opOver       = 0x14
	opSwap       = 0x16
	opAnd        = 0x1a
	opMinus      = 0x1c
	opMul        = 0x1e
	opOr         = 0x21
	opPlus       = 0x22
	opPlusUconst = 0x23
	opShl        = 0x24
	opShr        = 0x25
	opGe         = 0x2a
	opLit0       = 0x30
	opLit31      = 0x4f
	opBreg0      = 0x70
	opBreg31     = 0x8f
	opBregx      = 0x92
	opNop        = 0x96
)

// operands is the stack on which a DWARF expression is evaluated. Any fault sets bad.
type operands struct {
	values [16]uint64
	depth  int
	bad    bool
}

func (s *operands) push(values ...uint64) {
	n := copy(s.values[s.depth:], values)
	s.depth, s.bad = s.depth+n, s.bad || n < len(values)
}

func (s *operands) pop() uint64 {
	if s.depth == 0 {
		s.bad = true
		return 0
	}
	s.depth--
	return s.values[s.depth]
}

// evaluate runs a DWARF expression. Its stack starts with the canonical frame address (CFA).
func (w *Walker) evaluate(code []byte, cfa uint64) (uint64, error) {
	var s operands
	s.push(cfa)
	r := reader{data: code}
	for !r.done() && !s.bad {
		var v uint64
		var err error
		switch op := r.fixed(1); {
		case op == opDeref:
			v, err = w.load(s.pop())
		case op >= opBreg0 && op <= opBreg31:
			v, err = w.register(w.arch.number(op-opBreg0), r.sleb())
		case op == opBregx:
			v, err = w.register(w.arch.number(r.uleb()), r.sleb())
		default:
			s.calculate(op, &r)
			continue
		}
		if err != nil {
			return 0, err
		}
		s.push(v)
	}
	result := s.pop()
	if s.bad || r.bad {
		return 0, ErrLost
	}
	return result, nil
}

// calculate does an operation that needs neither registers nor memory.
func (s *operands) calculate(op uint64, r *reader) {
	switch {
	case op >= opLit0 && op <= opLit31:
		s.push(op - opLit0)
	case op >= opConst1u && op <= opConst8s && op%2 == 0:
		s.push(r.fixed(1 << ((op - opConst1u) / 2)))
	case op >= opConst1u && op <= opConst8s:
		s.push(uint64(r.signed(1 << ((op - opConst1u) / 2))))
	case op == opConstu:
		s.push(r.uleb())
	case op == opConsts:
		s.push(uint64(r.sleb()))
	case op == opPlusUconst:
		s.push(s.pop() + r.uleb())
	case op == opDup:
		top := s.pop()
		s.push(top, top)
	case op == opDrop:
		s.pop()
	case op != opNop:
		b, a := s.pop(), s.pop()
		s.combine(op, a, b)
	}
}

func (s *operands) combine(op, a, b uint64) {
	switch op {
	case opOver:
		s.push(a, b, a)
	case opSwap:
		s.push(b, a)
	case opAnd:
		s.push(a & b)
	case opOr:
		s.push(a | b)
	case opPlus:
		s.push(a + b)
	case opMinus:
		s.push(a - b)
	case opMul:
		s.push(a * b)
	case opShl:
		s.push(a << b)
	case opShr:
		s.push(a >> b)
	case opGe:
		var truth uint64
		if int64(a) >= int64(b) {
			truth = 1
		}
		s.push(truth)
	default:
		s.bad = true
	}
}
