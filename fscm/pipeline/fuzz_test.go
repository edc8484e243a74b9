package pipeline

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"testing"

	"github.com/perfwarp/perfwarp/internal/points"
	"github.com/perfwarp/perfwarp/internal/testenv"
)

// fuzzFormat varies the header and the values of a file, and keeps its checksum
// right, so that the checks behind that are reached.
func fuzzFormat(f *testing.F, form format, check func(t *testing.T, file []byte)) {
	var header json.RawMessage
	columns, err := form.read(bytes.NewReader(testenv.ReadFile(f, "testdata/"+form.name+"-v1.arrow")), ReadOptions{}, &header)
	if err != nil {
		f.Fatal(err)
	}
	f.Add([]byte(header), []byte{})
	f.Add([]byte(header), binary.LittleEndian.AppendUint64([]byte{2, 20}, math.Float64bits(7)))
	f.Fuzz(func(t *testing.T, header, edits []byte) {
		edited := columns.Take(indices(columns.Len()))
		for ; len(edits) >= 10; edits = edits[10:] {
			edited[int(edits[0])%edited.Dim()][int(edits[1])%edited.Len()] = math.Float64frombits(binary.LittleEndian.Uint64(edits[2:]))
		}
		var file bytes.Buffer
		if form.write(&file, json.RawMessage(header), edited) == nil {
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
		r, err := m.place(t.Context(), rows{values: points.Set{{0, 9, -1e308}, {0, 9, 1e308}}})
		if err != nil {
			t.Fatal(err)
		}
		labels, err := m.label(t.Context(), r)
		if err != nil {
			t.Fatal(err)
		}
		for _, label := range labels {
			if label < Noise || int(label) >= m.NumClusters() {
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
