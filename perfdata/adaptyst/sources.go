package adaptyst

import (
	"archive/zip"
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/input"
)

// readSources unpacks an entity's archive into memory. Neither the name of a
// member nor a path in the index is ever used as a path on this machine.
func (r *reader) readSources(entity *folder) (err error) {
	at := entity.place(archiveFile)
	defer diag.Recover(at, &err)
	members, err := openArchive(entity)
	if err != nil {
		return diag.At(at, err)
	}
	const indexFile = "index.json"
	if members[indexFile] == nil {
		return diag.At(at, diag.Formatf("the archive has no %s", indexFile))
	}
	data, err := r.unpack(members[indexFile])
	if err != nil {
		return diag.At(at, err)
	}
	var index map[string]string
	if err := decodeJSON(perfwarp.Place{File: at.File + "/" + indexFile}, data, &index, r.opts.Limits); err != nil {
		return err
	}
	if r.Sources == nil {
		r.Sources = map[string]string{}
	}
	for _, path := range slices.Sorted(maps.Keys(index)) {
		member := members[index[path]]
		if member == nil {
			r.warnings.Addf(at, "the archive has no regular file %q for the source %q", index[path], path)
			continue
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
		if data, err = r.unpack(member); err != nil {
			return diag.At(at, err)
		}
		r.Sources[path] = string(data)
	}
	return nil
}

// openArchive returns the regular files of the archive, by name.
func openArchive(entity *folder) (map[string]*zip.File, error) {
	file, err := entity.open(archiveFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	plain, err := input.Decompress(file, entity.limits)
	if err != nil {
		return nil, err
	}
	data, err := input.ReadAll(plain, entity.limits)
	if err != nil {
		return nil, err
	}
	const entry, entryBytes = "PK\x01\x02", 512 // as package zip holds one
	if most := entity.limits.DocumentBytes / entryBytes; int64(bytes.Count(data, []byte(entry))) > most {
		return nil, diag.Limit("files in an archive", most, "Limits.DocumentBytes")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err == nil || errors.Is(err, zip.ErrInsecurePath):
	case len(data) < 2 || bytes.HasPrefix(data, []byte("PK")):
		return nil, diag.Truncatedf("the archive lacks a whole list of its files")
	default:
		return nil, input.WrongKind(entity.place(archiveFile).File, data[:min(len(data), input.HeadBytes)], "a zip archive")
	}
	members := map[string]*zip.File{}
	for _, f := range archive.File {
		if f.Mode().IsRegular() {
			members[f.Name] = f
		}
	}
	return members, nil
}

// unpack returns the content of a member. It can trust the stated size, as package zip
// refuses to yield more.
func (r *reader) unpack(member *zip.File) ([]byte, error) {
	tooMuch := diag.Limit("bytes of unpacked sources", r.opts.Limits.DocumentBytes, "Limits.DocumentBytes")
	// Many paths may name one small member, so even an empty one costs something.
	size := max(member.UncompressedSize64, member.CompressedSize64, 256)
	if size > uint64(r.sourceBytes) {
		return nil, tooMuch
	}
	content, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := input.ReadAll(content, perfwarp.Limits{DocumentBytes: r.sourceBytes})
	if errors.Is(err, perfwarp.ErrLimit) {
		return nil, tooMuch
	}
	r.sourceBytes -= max(int64(size), int64(len(data)))
	return data, err
}
