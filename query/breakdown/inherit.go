package breakdown

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/query"
)

// The metadata keys under which benchpark records a run's setting.
const (
	ApplicationKey = "application_name"
	SystemKey      = "cluster"
	ROCmKey        = "packages.dependencies.hip.version"
)

// workspace is the name of a folder such as rocm642-tioga.
var workspace = regexp.MustCompile(`^rocm(\d)(\d)(\d)-(.+)$`)

// Inherit returns the profiles with the given keys filled in where a profile does
// not know its system, as a program's own log does not.
//
// It goes up the folders of the profile's path. In the first that holds profiles
// with a system, it takes their value if they agree on it and on the system. A
// folder that holds none, but is named like rocm642-tioga, gives the ROCm version
// 6.4.2 and the system tioga. The warnings tell what was assumed.
func Inherit(profiles []*calltree.Profile, keys ...string) ([]*calltree.Profile, []perfwarp.Warning) {
	filled := slices.Clone(profiles)
	systems := valuesByFolder(profiles, SystemKey)
	var warnings diag.Warnings
	for _, key := range keys {
		values := valuesByFolder(profiles, key)
		for i, p := range profiles {
			if p.Metadata[SystemKey] != "" || p.Metadata[key] != "" {
				continue
			}
			if value := inherited(systems, values, p, key); value != "" {
				heir := *filled[i]
				heir.Metadata = maps.Clone(heir.Metadata)
				heir.Metadata[key], filled[i] = value, &heir
				format := strings.ReplaceAll(key, "%", "%%") + " is taken to be %s, going by the folder" // one kind for each key
				warnings.Addf(perfwarp.Place{File: p.Metadata[query.PathKey]}, format, value)
			}
		}
	}
	return filled, warnings.List()
}

// valuesByFolder returns the value of key below each folder, or "" where it varies.
func valuesByFolder(profiles []*calltree.Profile, key string) map[string]string {
	values := make(map[string]string)
	for _, p := range profiles {
		value := p.Metadata[key]
		if value == "" {
			continue
		}
		for _, dir := range folders(p) {
			if other, seen := values[dir]; seen && other != value {
				values[dir] = ""
			} else {
				values[dir] = value
			}
		}
	}
	return values
}

func inherited(systems, values map[string]string, p *calltree.Profile, key string) string {
	for _, dir := range folders(p) {
		if system, seen := systems[dir]; seen {
			if system == "" {
				break
			}
			return values[dir]
		}
		if m := workspace.FindStringSubmatch(filepath.Base(dir)); m != nil {
			return map[string]string{ROCmKey: strings.Join(m[1:4], "."), SystemKey: m[4]}[key]
		}
	}
	return ""
}

// folders returns the folders in a profile's path as it was typed, nearest first.
// The root and the working folder are left out: they hold unrelated things.
func folders(p *calltree.Profile) (dirs []string) {
	for dir := filepath.Dir(p.Metadata[query.PathKey]); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}
