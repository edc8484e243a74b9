package layout

import (
	"encoding"
	"fmt"
	"io"
	"reflect"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/fscm/chart"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/paraver"
)

// Several packages export aliases of internal types, and apidiff does not look
// inside those. This holds what they promise.
func TestAliasedTypesKeepTheirMembers(t *testing.T) {
	place := []string{"File string", "Line int64", "Column int", "Offset int64"}
	for typ, promised := range map[reflect.Type][]string{
		reflect.TypeFor[paraver.Error]():   append([]string{"Err error"}, place...),
		reflect.TypeFor[paraver.Warning](): append([]string{"Message string", "Count int"}, place...),
		reflect.TypeFor[paraver.Limits]():  {"LineBytes int", "Threads int", "Depth int", "DocumentBytes int64", "Expansion int"},
		reflect.TypeFor[pipeline.Shard]():  {"Index int", "Count int"},
		reflect.TypeFor[pipeline.Source](): {"Input string", "Options string"},
	} {
		var fields []string
		for _, f := range reflect.VisibleFields(typ) {
			fields = append(fields, fmt.Sprint(f.Name, " ", f.Type))
		}
		for _, field := range promised {
			if !slices.Contains(fields, field) {
				t.Errorf("%v has lost %s", typ, field)
			}
		}
	}
}

var (
	_ error                                   = (*paraver.Error)(nil)
	_ interface{ Unwrap() error }             = (*paraver.Error)(nil)
	_ interface{ Keepable() bool }            = (*paraver.Error)(nil)
	_ fmt.Stringer                            = paraver.Warning{}
	_ fmt.Stringer                            = pipeline.Shard{}
	_ encoding.TextUnmarshaler                = (*pipeline.Shard)(nil)
	_ interface{ OrDefault() paraver.Limits } = paraver.Limits{}
	_ interface{ WritePNG(io.Writer) error }  = (*chart.Figure)(nil)
	_ interface{ WriteSVG(io.Writer) error }  = (*chart.Figure)(nil)
)
