package burstset

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"

	"github.com/perfwarp/perfwarp/internal/points"
)

// A File is a labelled set, in its original units.
type File struct {
	Points  points.Set
	Weights []float64 // nil if the file has none
	Labels  []int32   // -1 is noise
}

// ReadFile reads a CSV file with the header x1,...,xd[,weight],label.
func ReadFile(path string) (File, error) {
	in, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer in.Close()
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil || len(rows) == 0 {
		return File{}, fmt.Errorf("%s is not a table: %w", path, err)
	}
	var f File
	for c, name := range rows[0] {
		values := make([]float64, len(rows)-1)
		for i, row := range rows[1:] {
			if values[i], err = strconv.ParseFloat(row[c], 64); err != nil {
				return File{}, fmt.Errorf("%s: %w", path, err)
			}
		}
		switch name {
		case "weight":
			f.Weights = values
		case "label":
			for _, v := range values {
				f.Labels = append(f.Labels, int32(v))
			}
		default:
			f.Points = append(f.Points, values)
		}
	}
	return f, nil
}
