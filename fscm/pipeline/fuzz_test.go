package pipeline

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// fuzzFormat varies the header and the values of a file, and keeps its checksum
// right, so that the checks behind that are reached.
func fuzzFormat(f *testing.F, form format, check func(t *testing.T, file []byte)) {
	var tables []points.Set // by version, from 1
	for version := range form.newest {
		var header json.RawMessage
		file := testenv.ReadFile(f, fmt.Sprintf("testdata/%s-v%d.arrow", form.name, version+1))
		tables = append(tables, testenv.Must(form.read(bytes.NewReader(file), ReadOptions{}, &header)))
		f.Add(uint8(version), []byte(header), []byte{})
		f.Add(uint8(version), []byte(header), binary.LittleEndian.AppendUint64([]byte{2, 20}, math.Float64bits(7)))
	}
	f.Fuzz(func(t *testing.T, version uint8, header, edits []byte) {
		columns := tables[int(version)%len(tables)]
		edited := columns.Take(points.Indices(columns.Len()))
		for ; len(edits) >= 10; edits = edits[10:] {
			edited[int(edits[0])%edited.Dim()][int(edits[1])%edited.Len()] = math.Float64frombits(binary.LittleEndian.Uint64(edits[2:]))
		}
		var file bytes.Buffer
		if form.write(&file, form.newest, json.RawMessage(header), edited) == nil {
			check(t, file.Bytes())
		}
	})
}

// A model that is accepted gives only labels of its own clusters.
func FuzzReadModel(f *testing.F) {
	fuzzFormat(f, modelFormat, func(t *testing.T, file []byte) {
		m, err := ReadModel(t.Context(), bytes.NewReader(file), ReadOptions{})
		if testenv.CheckTyped(t, "model", err); err != nil {
			return
		}
		r, err := m.place(t.Context(), rows{values: slices.Repeat(points.Set{{0, 9, -1e308}}, len(m.scales))})
		if err != nil {
			t.Fatal(err)
		}
		labels, err := m.label(t.Context(), r, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, label := range labels {
			if !validID(label, m.NumClusters()) {
				t.Fatalf("label %d of %d clusters", label, m.NumClusters())
			}
		}
	})
}

// A sample that is accepted can be fitted, and its model stored and read again.
func FuzzReadSample(f *testing.F) {
	fuzzFormat(f, sampleFormat, func(t *testing.T, file []byte) {
		s, err := ReadSample(t.Context(), bytes.NewReader(file), ReadOptions{})
		if testenv.CheckTyped(t, "sample", err); err != nil {
			return
		}
		s.opts.Mesh.Grid = []int{3}
		m, err := s.Fit(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var again bytes.Buffer
		if err := m.Write(&again); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadModel(t.Context(), &again, ReadOptions{}); err != nil {
			t.Fatal(err)
		}
	})
}
