package extract

import (
	"cmp"
	"context"
	"io"
	"sync"

	"logmill/internal/ingest"
	"logmill/internal/mapreduce"
	"logmill/internal/plan"
	"logmill/internal/query"
	"logmill/internal/rules"
	"logmill/mapreduce/local"
)

// heldBytes is the most that a worker keeps of its rows before it spills them. Touching more memory costs more than the file does.
const heldBytes = 16 << 20

var (
	// pieces has a key for each piece of a block's chosen rows: its input, the block's offset, its number, and
	// its content. That is the output's own text or, for Parquet, packed rows. The value counts the rows.
	pieces = mapreduce.NewAggregate("extract.pieces", mapreduce.Sum)
	// sightings has the first and the last input that holds a request like this one.
	sightings = mapreduce.NewAggregate("extract.sightings", func(into, from *[2]int64) { into[0], into[1] = min(into[0], from[0]), max(into[1], from[1]) })
)

// gathering has the engine put the chosen requests back into the order of the logs, which workers read in any order.
type gathering struct {
	*Options
	*mapreduce.Shuffle
	// needsStore is set if the filter asks for more than a line tells. Then nothing is gathered.
	needsStore bool

	mutex sync.Mutex
	sinks []*sink
}

func (g *gathering) read(ctx context.Context, p *plan.Plan) (*ingest.Result, error) {
	ranges, err := g.Settings.LoadRanges(ctx, g.Store)
	if err != nil {
		return nil, err
	}
	read, err := ingest.Read(ctx, ingest.Options{Rules: rules.Spec{Settings: g.Settings, Ranges: ranges}, Store: g.Store, Runner: local.Runner(g.limits()),
		TempDir: g.TempDir, Progress: new(ingest.Progress), NewSink: func(r *rules.Rules, memory int64) (ingest.Sink, error) {
			s, err := g.newSink(r, memory, len(p.Readings) > 1)
			g.mutex.Lock()
			defer g.mutex.Unlock()
			g.sinks = append(g.sinks, s)
			return s, err
		}}, p)
	read.Close()
	if err != nil {
		return nil, err
	} else if len(p.Failures) > 0 {
		return nil, p.Err()
	}
	for _, s := range g.sinks {
		err = cmp.Or(err, s.out.Close())
	}
	return read, err
}

func (g *gathering) newSink(r *rules.Rules, memory int64, severalLogs bool) (*sink, error) {
	folder := query.Folder{Zone: r.Jobs.Zone, Aliases: r.Settings.Aliases}
	s := &sink{gathering: g, filter: folder.Resolve(g.Filter), severalLogs: severalLogs, batch: newBatch()}
	s.first, s.last = s.filter.Seconds()
	var classifierErr, emitterErr error
	s.classifier, classifierErr = r.NewClassifier(memory)
	s.out, emitterErr = g.NewEmitter(min(g.Memory/int64(g.Workers)/2, heldBytes))
	return s, cmp.Or(classifierErr, emitterErr)
}

// logsMayRepeat reports whether two logs have a chosen request that looks the same.
func (g *gathering) logsMayRepeat() (found bool, err error) {
	err = g.reduce(sightings, func(in *mapreduce.Reduction) error {
		for _, inputs := range sightings.All(in) {
			found = inputs[0] != inputs[1]
			if found {
				break
			}
		}
		return nil
	})
	return found, err
}

func (g *gathering) reduce(aggregate mapreduce.AnyAggregate, read func(*mapreduce.Reduction) error) error {
	return mapreduce.Reduce(context.Background(), []mapreduce.AnyAggregate{aggregate}, 0, mapreduce.Sources{Fresh: []*mapreduce.Shuffle{g.Shuffle}}, nil, read)
}

func (g *gathering) write(ctx context.Context, out io.Writer) (rows int64, err error) {
	to, err := g.Format.start(out, lineColumns())
	if err != nil {
		return 0, err
	}
	batch := newBatch()
	err = g.reduce(pieces, func(in *mapreduce.Reduction) (err error) {
		for key, count := range pieces.All(in) {
			_, _, _ = key.Int(), key.Int(), key.Int()
			rows += count
			if g.Format != Parquet {
				_, err = out.Write(key.Rest())
			} else {
				unpack(batch, string(key.Rest()))
			}
			if batch.Rows >= batchRows {
				err = to.Write(batch)
				batch.Reset()
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		return to.Write(batch)
	})
	if err != nil {
		return 0, err
	}
	return rows, to.Close()
}
