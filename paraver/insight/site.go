package insight

import "github.com/perfwarp/perfwarp/paraver/internal/extrae"

type siteKey struct {
	region, call int32
	caller, line uint32
}

// A siteTable interns the sites of a trace.
type siteTable struct {
	*recorder
	index  map[siteKey]int32
	byText map[Site]int32 // callers that differ only in address are one site
	list   []Site
}

func (s *siteTable) intern(key siteKey) int32 {
	if id, ok := s.index[key]; ok {
		return id
	}
	site := Site{Region: s.tree.names[key.region], Call: s.tree.names[key.call]}
	if key.caller != 0 {
		site.Caller = extrae.CallerName(s.pcf.ValueName(callerEvent, uint64(key.caller)))
	}
	if key.line != 0 {
		site.Line = extrae.SourceLine(s.pcf.ValueName(callerLineEvent, uint64(key.line)))
	}
	id, ok := s.byText[site]
	if !ok {
		id = int32(len(s.list))
		s.list, s.byText[site] = append(s.list, site), id
	}
	s.index[key] = id
	return id
}

// assign gives each burst of a thread its site.
func (s *siteTable) assign(l *log) {
	calls, regions := l.calls, l.regions
	region := int32(unnamed)
	for i := range l.bursts {
		b := &l.bursts[i]
		var key siteKey
		from, longest := b.begin, int64(-1)
		for { // the region of the longest stretch
			for ; len(regions) > 0 && regions[0].time <= from; regions = regions[1:] {
				region = regions[0].value
			}
			to := b.end
			if len(regions) > 0 {
				to = min(to, regions[0].time)
			}
			if to-from > longest {
				key.region, longest = region, to-from
			}
			if from = to; from == b.end {
				break
			}
		}
		for len(calls) > 0 && calls[0].begin < b.end {
			calls = calls[1:]
		}
		if len(calls) > 0 && (i+1 == len(l.bursts) || calls[0].begin <= l.bursts[i+1].begin) {
			key.call, key.caller, key.line = calls[0].name, calls[0].caller, calls[0].line
		}
		b.site = s.intern(key)
	}
}

// assignLabels gives each burst the cluster id written at its beginning, and
// reports whether the thread has any.
func (l *log) assignLabels() bool {
	ids := l.labels
	for i := range l.bursts {
		b := &l.bursts[i]
		for len(ids) > 0 && ids[0].time < b.begin {
			ids = ids[1:]
		}
		if len(ids) > 0 && ids[0].time == b.begin {
			b.label, ids = ids[0].value, ids[1:]
		}
	}
	return len(l.labels) > 0
}
