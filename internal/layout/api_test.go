package layout

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/perfwarp/perfwarp/internal/testenv"
)

func TestDocumentedNamesKeepTheirSignatures(t *testing.T) {
	packages := compiled(t)
	for line := range strings.Lines(string(testenv.ReadFile(t, "testdata/api.txt"))) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, want, _ := strings.Cut(line, " ")
		path, member, _ := strings.Cut(name, ".")
		pkg, err := packages.Import(module + path)
		if err != nil {
			t.Errorf("%s is gone: %v", name, err)
			continue
		}
		if got := signature(pkg, member); got != want {
			t.Errorf("%s\n\tis:  %s\n\twas: %s", name, got, want)
		}
	}
}

// compiled returns an importer of the module's packages, as the compiler sees them.
func compiled(t *testing.T) types.Importer {
	exports := map[string]string{}
	for line := range strings.Lines(output(t, root, "go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./...")) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
		_, _ = os.ReadDir(root + strings.TrimPrefix(path+"/", strings.TrimSuffix(module, "/"))) // An edit there voids go test's cached result.
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
}

// signature describes Name, Type.Field or Type.Method in a package.
func signature(pkg *types.Package, name string) string {
	outer, member, isMember := strings.Cut(name, ".")
	object := pkg.Scope().Lookup(outer)
	receiver := ""
	if object != nil && isMember {
		typ := object.Type()
		object, _, _ = types.LookupFieldOrMethod(typ, true, pkg, member)
		if types.NewMethodSet(typ).Lookup(pkg, member) == nil {
			receiver = "(pointer) "
		}
	}
	text := func(typ types.Type) string {
		return types.TypeString(typ, func(p *types.Package) string {
			if p == pkg {
				return ""
			}
			return p.Name()
		})
	}
	switch object := object.(type) {
	case *types.Const:
		return "const " + text(object.Type())
	case *types.Var:
		if object.IsField() {
			return "field " + text(unnamed(object.Type()))
		}
		return "var " + text(object.Type())
	case *types.Func:
		return receiver + text(unnamed(object.Type()))
	case *types.TypeName:
		if _, ok := object.Type().Underlying().(*types.Struct); ok {
			return "type struct" // Its documented fields have lines of their own.
		}
		return "type " + text(unnamed(object.Type().Underlying()))
	}
	return fmt.Sprintf("not in package %s", pkg.Name())
}

// unnamed returns a function's type without the names of its parameters and
// results, which no caller depends on. A generic one, and any other type, stays as it is.
func unnamed(typ types.Type) types.Type {
	sig, ok := typ.(*types.Signature)
	if !ok || sig.TypeParams() != nil {
		return typ
	}
	bare := func(named *types.Tuple) *types.Tuple {
		var vars []*types.Var
		for v := range named.Variables() {
			vars = append(vars, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(vars...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(sig.Params()), bare(sig.Results()), sig.Variadic())
}
