package phase

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfwarp/perfwarp"
	"github.com/perfwarp/perfwarp/fscm/pipeline"
	"github.com/perfwarp/perfwarp/internal/diag"
	"github.com/perfwarp/perfwarp/internal/shard"
	"github.com/perfwarp/perfwarp/paraver"
)

// A Survey is what the first pass learnt of the whole trace that lets a shard write its part
// alone: how many bursts lie before it, which reach into it, and in which functions the threads are.
type Survey struct {
	stored storedSurvey
	digest string
}

var surveyFormat = jsonFormat{"survey", 1}

type storedSurvey struct {
	Source shard.Source
	Shards []surveyed // They are in the order of the trace.
	Model  string     `json:",omitempty"` // This is the digest of the model that was fitted to their samples.
}

// A surveyed shard is what one shard adds to the survey.
type surveyed struct {
	Read reading
	Legs paraver.Legs
}

// text returns the form in which a stored sample holds it.
func (s surveyed) text() string {
	legs, _ := json.Marshal(s.Legs) // Whole numbers cannot fail.
	return fmt.Sprintf("%v\n%s", s.Read, legs)
}

func parseSurveyed(text string) (s surveyed, err error) {
	read, legs, hasLegs := strings.Cut(text, "\n")
	if _, err := fmt.Sscanf(read, readingFormat, &s.Read.From, &s.Read.To, &s.Read.Hash); err != nil {
		return s, fmt.Errorf("%q tells no bytes of a trace", read)
	}
	if hasLegs {
		err = json.Unmarshal([]byte(legs), &s.Legs)
	}
	return s, err
}

// newSurvey takes shards in any order, and perhaps twice. It returns nil unless they cover the trace.
func newSurvey(source shard.Source, shards []surveyed) *Survey {
	shards = slices.DeleteFunc(shards, func(s surveyed) bool { return len(s.Legs) == 0 })
	order := func(a, b surveyed) int { return cmp.Compare(a.Legs[0].From, b.Legs[0].From) }
	slices.SortFunc(shards, order)
	s := &Survey{stored: storedSurvey{Source: source, Shards: slices.CompactFunc(shards, func(a, b surveyed) bool { return order(a, b) == 0 })}}
	if !s.legs().Complete() {
		return nil
	}
	text, _ := json.Marshal(s.stored) // Text and whole numbers cannot fail.
	s.digest = checksum(text)
	return s
}

func (s *Survey) legs() (legs paraver.Legs) {
	for _, one := range s.stored.Shards {
		legs = append(legs, one.Legs...)
	}
	return legs
}

// SetModel names the model that was fitted to this trace. Parts that are then written with any other
// model measure whether it describes the bursts, for [Plan.MergeParts].
func (s *Survey) SetModel(model *pipeline.Model) { s.stored.Model = model.Digest() }

// newTally returns an empty tally for a part that is written with a model.
func (s *Survey) newTally(ctx context.Context, model *pipeline.Model) (*tally, error) {
	if s.stored.Model == "" || s.stored.Model == model.Digest() {
		return new(tally), nil
	}
	measure, err := misfitTo(ctx, model)
	return &tally{measure: measure}, err
}

// Write stores the survey as JSON, for [Plan.ReadSurvey].
func (s *Survey) Write(w io.Writer) error { return surveyFormat.write(w, s.stored) }

// ReadSurvey reads a stored survey. It is an error if that is of another trace or other options.
func (p *Plan) ReadSurvey(path string) (*Survey, error) {
	var stored storedSurvey
	if err := surveyFormat.read(path, p.reading.Limits, &stored); err != nil {
		return nil, err
	}
	s := newSurvey(stored.Source, stored.Shards)
	if err := p.checkSurvey(s); err != nil {
		return nil, diag.At(perfwarp.Place{File: path}, err)
	}
	s.stored.Model = stored.Model
	return s, nil
}

func (p *Plan) checkSurvey(s *Survey) error {
	switch {
	case s == nil:
		return errors.New("there is no survey of the whole trace: sample its shards again")
	case s.stored.Source.Input != p.source.Input:
		return fmt.Errorf("the survey is of another input: %s, not %s", s.stored.Source.Input, p.source.Input)
	case s.stored.Source.Options != p.source.Options:
		return fmt.Errorf("the survey was made with other options: {%s}, not {%s}", s.stored.Source.Options, p.source.Options)
	}
	return nil
}

// checkBytes fails if the trace has changed since the survey. Each part checks its
// share of what the samples read, so that all parts together check the whole trace.
func (p *Plan) checkBytes(ctx context.Context, s *Survey, part Shard) error {
	check, shards := p.checker(ctx), s.stored.Shards
	for i, one := range shards {
		if i*part.Count/len(shards) != part.Index {
			continue
		}
		if err := check(one.Read); err != nil {
			return fmt.Errorf("the sample of shard %v is stale: %w", Shard{Index: i, Count: len(shards)}, err)
		}
	}
	return nil
}
