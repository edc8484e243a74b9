package main

import (
	"bytes"
	"cmp"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"slices"
	"testing"

	"github.com/perfwarp/perfwarp/paraver/simulate"
)

// TestPictureOfTheWarp checks what the README's picture claims, and redraws it under -update:
//
//	go test ./examples/cluster -run TestPictureOfTheWarp -update
func TestPictureOfTheWarp(t *testing.T) {
	if testing.Short() {
		t.Skip("clusters whole traces")
	}
	o := clusterTrace(t, simulated(t, simulate.Options{}), "")
	if clusters, _ := o.summary(); clusters != 5 || o.agreement() < 0.95 {
		t.Fatalf("the five simulated phases came out as:\n%s", o.Stdout)
	}
	if flag.Lookup("update").Value.String() != "true" {
		return
	}
	picture, err := png.Decode(bytes.NewReader(o.file("dbscan_X_and_Xprime.png")))
	check(t, err)
	var small bytes.Buffer
	check(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, paletted(picture)))
	check(t, os.WriteFile("../../docs/warp.png", small.Bytes(), 0o666))
}

// paletted returns a picture in its commonest colours, which makes a much smaller file.
func paletted(picture image.Image) image.Image {
	var palette color.Palette
	uses, box := map[color.Color]int{}, picture.Bounds()
	for i := range box.Dx() * box.Dy() {
		c := picture.At(i%box.Dx(), i/box.Dx())
		if uses[c]++; uses[c] == 1 {
			palette = append(palette, c)
		}
	}
	slices.SortStableFunc(palette, func(a, b color.Color) int { return cmp.Compare(uses[b], uses[a]) })
	small := image.NewPaletted(box, palette[:min(len(palette), 256)])
	draw.Draw(small, box, picture, box.Min, draw.Src)
	return small
}
