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
	longestMangled = 8 << 10 // its time is quadratic in the nesting
	lengthBits     = 14      // of the result

	safeReferences = 20 // cannot make a name slow
	probeStep      = 3  // more of them make it at most about 10 times slower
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

// Demangle returns a function's name as its source spells it: for C++ with the
// parameter types, and for Fortran as module::procedure. It returns any other name
// as it is, and so one that would take too long.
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
	if !affordable(base) {
		return name
	}
	if readable = demangle.Filter(base, demangle.MaxLength(lengthBits)); found {
		readable += "@" + suffix
	}
	return readable
}

// affordable parses ever longer prefixes of a name, which fail only at their
// ends, and so meets a slow name while it is still cheap. Real names take
// microseconds. A slow prefix gets a second try, in case the machine stalled.
func affordable(name string) bool {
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
