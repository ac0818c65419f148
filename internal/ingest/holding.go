package ingest

import (
	"cmp"
	"context"
	"encoding/binary"
	"iter"

	"logmill/accesslog"
	"logmill/internal/mapreduce"
	"logmill/internal/rules"
)

// Which robots outside the catalogue keep their names is known only at a log's end. If there are too many, a file is read
// again. A stream cannot be, so those robots' requests wait until then.

// held has a key for each waiting request: its robot's name, and then the request.
var held = mapreduce.NewAggregate("run.held", mapreduce.Sum)

// holding is the sink for a stream whose requests go straight to the jobs.
type holding struct{ *feeding }

func (h holding) Add() {
	r := h.Request()
	robot := h.classifier.Name(r.Agent, nil)
	if robot == nil || robot.Listed {
		h.feeding.Add()
		return
	}
	millis := int64(-1)
	if r.Timed {
		millis = int64(r.Millis)
	}
	key := h.out.Key().String(robot.Name).Int(r.Time).Int(int64(r.Status)).Int(r.Bytes).Int(millis)
	for _, text := range textsOf(r) {
		key = append(binary.AppendUvarint(key, uint64(len(*text))), *text...)
	}
	held.Emit(h.out, tallyGroup, key, 1)
}

func readHeld(key *mapreduce.Fields) (r accesslog.Request) {
	_, r.Time, r.Status, r.Bytes = key.Text(), key.Int(), int(key.Int()), key.Int()
	millis := key.Int()
	r.Millis, r.Timed = int32(max(millis, 0)), millis >= 0
	rest := key.Rest()
	for _, text := range textsOf(&r) {
		size, n := binary.Uvarint(rest)
		*text, rest = rest[n:][:size], rest[n:][size:]
	}
	return r
}

func textsOf(r *accesslog.Request) [7]*[]byte {
	return [...]*[]byte{&r.Client, &r.Forwarded, &r.Host, &r.Agent, &r.Method, &r.URL, &r.Referrer}
}

// feedHeld settles p.Names by the requests that are held in a shuffle, and feeds those to the jobs.
func (p *program) feedHeld(ctx context.Context, from *mapreduce.Shuffle, out *mapreduce.Emitter) error {
	err := held.Read(ctx, from, tallyGroup, func(all iter.Seq2[*mapreduce.Fields, int64]) error {
		p.Names = rules.BusiestNames(totalsByName(all))
		return nil
	})
	if err != nil {
		return err
	}
	sink, err := p.newFeeding(out, driverMemory)
	if err != nil {
		return err
	}
	err = held.Read(ctx, from, tallyGroup, func(all iter.Seq2[*mapreduce.Fields, int64]) error {
		err := sink.Start(p.Logs[0].Log, nil)
		for key, times := range all {
			request := readHeld(key)
			for range times {
				*sink.Request() = request
				sink.Add()
			}
		}
		return err
	})
	return cmp.Or(err, sink.Flush())
}

func totalsByName(sorted iter.Seq2[*mapreduce.Fields, int64]) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		var last string
		var total int64
		for key, requests := range sorted {
			name := key.Text()
			if name != last && total > 0 {
				if !yield(last, total) {
					return
				}
				total = 0
			}
			last, total = name, total+requests
		}
		if total > 0 {
			yield(last, total)
		}
	}
}
