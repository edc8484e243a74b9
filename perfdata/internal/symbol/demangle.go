package symbol

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/ianlancetaylor/demangle"
)

// A mangled name refers back to its own parts, so a short one can stand for an
// exponentially long one, and the demangler cannot be interrupted.
const (
	longestMangled = 8 << 10 // Demangling takes time that is quadratic in the nesting.
	lengthBits     = 14      // A demangled name has at most 2^lengthBits bytes.

	safeReferences = 20 // This many back references cannot make a name slow.
	probeStep      = 3  // This many more make it at most about 10 times slower.
	probeBudget    = 200 * time.Millisecond
)

var backReference = regexp.MustCompile(`[ST][0-9A-Z]*_`)

// cloneSuffix matches what optimisers add to the name of a part or a copy of a
// function, and the version of a library's symbol. Those change from build to
// build, while the function stays the same.
var cloneSuffix = regexp.MustCompile(`(\.(cold|abi0|localalias|(cold|part|isra|constprop|lto_priv|llvm|specialized)\.\d+)|@@?[A-Z][\w.]*)+$`)

// moduleProcedure matches the name of a procedure in a Fortran module, from GNU's,
// LLVM's and Intel's compilers. Each gives a module and a procedure.
var moduleProcedure = regexp.MustCompile(`^(?:__([a-z][a-z0-9_.]*)_MOD_(\w+)|_QM([a-z][a-z0-9_]*)P([a-z0-9_]+)|([a-z][a-z0-9_]*)_mp_([a-z0-9_]+)_)(\..*)?$`)

// Demangle returns a function's name as its source spells it: for C++ with the parameter types,
// and for Fortran as module::procedure. Any other name is returned unchanged, as is one that would
// take too long to demangle.
func Demangle(name string) string {
	if strings.ContainsAny(name, ".@") {
		name = cmp.Or(cloneSuffix.ReplaceAllString(name, ""), name)
	}
	if strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "_R") {
		return demangleTyped(name)
	}
	return moduleProcedure.ReplaceAllString(name, "$1$3$5::$2$4$6$7")
}

// demangleTyped reads a name of C++ or Rust.
func demangleTyped(name string) (readable string) {
	base, suffix, found := strings.Cut(name, "@")
	if len(base) > longestMangled {
		return name
	}
	defer func() {
		if recover() != nil {
			readable = name
		}
	}()
	if !quickToDemangle(base) {
		return name
	}
	readable = demangle.Filter(base, demangle.MaxLength(lengthBits))
	if found {
		readable += "@" + suffix
	}
	return readable
}

// quickToDemangle reports whether a name can be demangled in reasonable time. It times the parsing
// of ever longer prefixes, so it notices a slow name while trying is still cheap. Real names take
// microseconds. A slow prefix gets a second try, in case the machine stalled.
func quickToDemangle(name string) bool {
	parse := func(prefix string) time.Duration {
		start := time.Now()
		_, _ = demangle.ToAST(prefix)
		return time.Since(start)
	}
	references, left := backReference.FindAllStringIndex(name, -1), probeBudget
	for i := safeReferences; i < len(references) && left > 0; i += probeStep {
		prefix := name[:references[i][1]]
		took := parse(prefix)
		if took > probeBudget/100 {
			took = min(took, parse(prefix))
		}
		left -= took
	}
	return left > 0
}
