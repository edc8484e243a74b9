package load

import (
	"regexp"

	"github.com/perfwarp/perfwarp/calltree"
	"github.com/perfwarp/perfwarp/internal/input"
	"github.com/perfwarp/perfwarp/query/internal/extrap"
)

func isExtraP(s *source) bool {
	return s.kind == input.OtherText && extrap.Starts(input.Head(s.content))
}

func extraPProfile(s *source) (*calltree.Profile, error) {
	return extrap.Read(s.ctx, s.content, s.path, s.Limits)
}

func isExtraPJSON(s *source) bool { return s.kind == input.JSON && extrap.StartsJSON(s.start()) }

func extraPJSONProfile(s *source) (*calltree.Profile, error) {
	return extrap.ReadJSON(s.ctx, s.content, s.path, s.Limits)
}

// recordsStart matches an array of flat objects, up to the first that has a path.
var recordsStart = regexp.MustCompile(`^\s*(\{\s*"records"\s*:\s*)?\[\s*(\{[^{}]*\}\s*,\s*)*\{[^{}]*"path"\s*:`)

func isJSONRecords(s *source) bool { return s.kind == input.JSON && recordsStart.Match(s.start()) }
