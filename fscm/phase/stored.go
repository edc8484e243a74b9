package phase

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// A jsonFormat is a kind of small stored file. It is a JSON object with the keys
// "perfwarp.NAME.version", "perfwarp.check" and "value".
type jsonFormat struct {
	name    string
	version int
}

func (f jsonFormat) versionKey() string { return "perfwarp." + f.name + ".version" }

func checksum(text []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(text)) }

func (f jsonFormat) write(w io.Writer, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "{%q:%d,\"perfwarp.check\":%q,\"value\":%s}\n", f.versionKey(), f.version, checksum(text), text)
	return err
}

// read fills a value from the file at path, and gives any error the file's name.
func (f jsonFormat) read(path string, limits perfwarp.Limits, value any) error {
	file, err := input.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return diag.At(perfwarp.Place{File: path}, f.decode(file, limits, value))
}

func (f jsonFormat) decode(r io.Reader, limits perfwarp.Limits, value any) error {
	text, err := input.ReadAll(r, limits)
	if err != nil {
		return err
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(text, &keys); err != nil {
		return diag.Formatf("this is no whole %s of a clustering: %v", f.name, err)
	}
	version, ok := keys[f.versionKey()]
	if !ok {
		return diag.Formatf("this is JSON, but no %s of a clustering", f.name)
	}
	if _, err := diag.Version(f.name, string(version), f.version); err != nil {
		return err
	}
	if string(keys["perfwarp.check"]) != `"`+checksum(keys["value"])+`"` {
		return errors.New("the file is damaged: its checksum is wrong")
	}
	return json.Unmarshal(keys["value"], value)
}
