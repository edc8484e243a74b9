package unwind

// A program interprets call frame instructions. They describe a table with a row of rules for each
// code address, and the program runs until it has the row for the target address.
type program struct {
	*Table
	cie              *cie
	location, target uint64

	row, initial row
	remembered   []row
}

type row struct {
	cfa place
	// saved says where each register is. Its last element absorbs the rules for untracked
	// registers.
	saved [registers + 1]place
}

// The instructions. The first three have an operand in their low six bits.
const (
	cfaAdvanceLoc = 0x40
	cfaOffset     = 0x80
	cfaRestore    = 0xc0

	cfaNop              = 0x00
	cfaSetLoc           = 0x01
	cfaAdvanceLoc1      = 0x02
	cfaAdvanceLoc2      = 0x03
	cfaAdvanceLoc4      = 0x04
	cfaOffsetExtended   = 0x05
	cfaRestoreExtended  = 0x06
	cfaUndefined        = 0x07
	cfaSameValue        = 0x08
	cfaRegister         = 0x09
	cfaRememberState    = 0x0a
	cfaRestoreState     = 0x0b
	cfaDefCFA           = 0x0c
	cfaDefCFARegister   = 0x0d
	cfaDefCFAOffset     = 0x0e
	cfaDefCFAExpression = 0x0f
	cfaExpression       = 0x10
	cfaOffsetExtendedSF = 0x11
	cfaDefCFASF         = 0x12
	cfaDefCFAOffsetSF   = 0x13
	cfaValOffset        = 0x14
	cfaValOffsetSF      = 0x15
	cfaValExpression    = 0x16
	cfaNegateRAStateAt  = 0x2c
	cfaNegateRAState    = 0x2d
	cfaArgsSize         = 0x2e
	cfaNegativeOffset   = 0x2f
)

// run executes the instructions between two positions, and reports whether they were valid.
func (p *program) run(from, to int) bool {
	r := &reader{data: p.data[:to], at: from}
	for !r.done() && p.location <= p.target {
		op := r.fixed(1)
		switch operand := op & 0x3f; op &^ 0x3f {
		case cfaAdvanceLoc:
			p.location += operand * p.cie.codeFactor
		case cfaOffset:
			p.saveAt(operand, int64(r.uleb()))
		case cfaRestore:
			p.restore(operand)
		default:
			p.execute(op, r)
		}
	}
	return !r.bad
}

func (p *program) execute(op uint64, r *reader) {
	const maxRemembered = 64
	cfa := &p.row.cfa
	switch op {
	case cfaNop, cfaNegateRAState, cfaNegateRAStateAt:
		// Pointer authentication codes are always cleared, so their state does not matter.
	case cfaArgsSize:
		r.uleb()
	case cfaSetLoc:
		p.location = r.pointer(p.cie.encoding, p.address)
	case cfaAdvanceLoc1, cfaAdvanceLoc2, cfaAdvanceLoc4:
		p.location += r.fixed(1<<(op-cfaAdvanceLoc1)) * p.cie.codeFactor

	case cfaDefCFA:
		*cfa = place{kind: inRegister, base: p.arch.number(r.uleb()), offset: int64(r.uleb())}
	case cfaDefCFASF:
		*cfa = place{kind: inRegister, base: p.arch.number(r.uleb()), offset: r.sleb() * p.cie.dataFactor}
	case cfaDefCFARegister:
		cfa.kind, cfa.base = inRegister, p.arch.number(r.uleb())
	case cfaDefCFAOffset:
		cfa.offset = int64(r.uleb())
	case cfaDefCFAOffsetSF:
		cfa.offset = r.sleb() * p.cie.dataFactor
	case cfaDefCFAExpression:
		cfa.kind, cfa.code = isExpression, r.bytes(r.uleb())

	case cfaOffsetExtended:
		p.saveAt(r.uleb(), int64(r.uleb()))
	case cfaOffsetExtendedSF:
		p.saveAt(r.uleb(), r.sleb())
	case cfaNegativeOffset:
		p.saveAt(r.uleb(), -int64(r.uleb()))
	case cfaValOffset:
		p.set(r.uleb(), place{kind: isOffset, offset: int64(r.uleb()) * p.cie.dataFactor})
	case cfaValOffsetSF:
		p.set(r.uleb(), place{kind: isOffset, offset: r.sleb() * p.cie.dataFactor})
	case cfaRegister:
		p.set(r.uleb(), place{kind: inRegister, base: p.arch.number(r.uleb())})
	case cfaExpression:
		p.set(r.uleb(), place{kind: atExpression, code: r.bytes(r.uleb())})
	case cfaValExpression:
		p.set(r.uleb(), place{kind: isExpression, code: r.bytes(r.uleb())})
	case cfaUndefined:
		p.set(r.uleb(), place{kind: lost})
	case cfaSameValue:
		p.set(r.uleb(), place{})
	case cfaRestoreExtended:
		p.restore(r.uleb())

	case cfaRememberState:
		p.remembered = append(p.remembered, p.row)
		if len(p.remembered) > maxRemembered {
			r.fail()
		}
	case cfaRestoreState:
		last := len(p.remembered) - 1
		if last < 0 {
			r.fail()
			return
		}
		p.row, p.remembered = p.remembered[last], p.remembered[:last]
	default:
		r.fail()
	}
}

func (p *program) column(register uint64) uint8 { return min(p.arch.number(register), registers) }

func (p *program) set(register uint64, at place) { p.row.saved[p.column(register)] = at }

func (p *program) saveAt(register uint64, factored int64) {
	p.set(register, place{kind: atOffset, offset: factored * p.cie.dataFactor})
}

func (p *program) restore(register uint64) { p.set(register, p.initial.saved[p.column(register)]) }

// rule returns the current row in the form that a walk needs.
func (p *program) rule() *Rule {
	saved, cfa := &p.row.saved, p.row.cfa
	r := &Rule{cfa: cfa, returnTo: p.cie.returnTo, Signal: p.cie.signal, Outermost: saved[p.cie.returnTo].kind == lost}
	if cfa.kind == unchanged && !r.Outermost {
		return nil
	}
	for register, at := range saved[:registers] {
		at.register = uint8(register)
		if at.kind != unchanged {
			r.saved = append(r.saved, at)
		}
	}
	linked := cfa.kind == isExpression || cfa.base == p.arch.fp
	if p.arch == ARM64 { // On arm64 the CFA stays relative to sp, even with a frame pointer.
		linked = saved[p.arch.fp].kind != unchanged
	}
	r.HidesCaller = !linked && !r.Outermost && !r.Signal
	return r
}
