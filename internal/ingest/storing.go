package ingest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/heaplimit"
	"logmill/internal/intake"
	"logmill/internal/mapreduce"
	"logmill/internal/requests"
	"logmill/internal/rules"
	"logmill/internal/secrets"
	"logmill/jobs"
)

// Segment is one that a task has saved.
type Segment struct {
	Info *requests.Info
	File dataset.File
	// Folder is where it lies, which may be the runner's own.
	Folder string
}

// maxDays is about 30 years. It stops a log whose dates are nonsense before that has made millions of files.
const maxDays = 11_000

// storing writes requests to segments. It judges nothing but what privacy needs.
type storing struct {
	request    accesslog.Request
	sender     requests.Sender
	stored     requests.Request
	rules      *rules.Rules
	identifier *rules.Identifier
	facts      client.Facts
	writer     *requests.Writer
	origin     requests.Origin
	days       map[jobs.Date]bool
}

// newStoring takes most of the worker's memory, since it emits next to nothing.
func (p *program) newStoring(ctx context.Context, out *mapreduce.Emitter, memory int64, tails bool) (*storing, error) {
	identifier, err := p.rules.NewIdentifier(memory)
	s := &storing{rules: p.rules, identifier: identifier, origin: requests.Origin{Run: p.Run, Tail: tails}, days: map[jobs.Date]bool{}}
	staging, lent := p.Staging, cmp.Or(out.Folder(), p.Staging.Folder)
	if hdfsio.IsLocal(staging.Folder) {
		staging.Folder = lent
	}
	s.writer = requests.NewWriter(requests.WriterOptions{Zone: p.rules.Jobs.Zone, Anonymized: p.Rules.Settings.Anonymize, Memory: 3 * memory,
		Public: s.isPublic, Screened: p.rules.Screening(),
		Save: func(info *requests.Info, data []byte) error {
			s.days[info.Day] = true
			if len(s.days) > maxDays {
				return fmt.Errorf("%s: the requests are dated on more than %d different days, so their dates must be wrong", s.origin.Name, maxDays)
			}
			file, err := staging.Save(ctx, p.store, info.Name, data)
			if err != nil && hdfsio.IsS3(staging.Folder) && staging.Folder != lent { // a node may have no keys to it
				staging.Folder = lent
				file, err = staging.Save(ctx, p.store, info.Name, data)
			}
			text, _ := json.Marshal(Segment{info, file, staging.Folder}) // plain data
			segments.Emit(out, tallyGroup, out.Key().Rest(text), 1)
			return err
		}})
	if !tails {
		var room heaplimit.Room
		room.Resize(s.writer.HeapBytes())
		context.AfterFunc(ctx, func() { room.Resize(0) })
	}
	return s, err
}

func (s *storing) Request() *accesslog.Request { return &s.request }

func (s *storing) Start(log *intake.Log, _ *mapreduce.Block) error {
	o := &s.origin
	o.Log, o.Name, o.Site, o.As = log.ID, log.FirstName, log.Site, ""
	if log.Name != log.FirstName {
		o.As = log.Name
	}
	s.writer.From(requests.Source{*o})
	return s.writer.Err()
}

func (s *storing) Add() {
	r, sender, stored := &s.request, &s.sender, &s.stored
	sender.Host, sender.Agent = r.Host, r.Agent
	sender.Client, sender.Forwarded = s.facts.Facts(r.Client, r.Forwarded)
	stored.Time, stored.Method, stored.URL, stored.Referrer = r.Time, r.Method, r.URL, r.Referrer
	stored.Bytes, stored.Status, stored.Millis = r.Bytes, int32(r.Status), requests.NoMillis
	if r.Timed {
		stored.Millis = max(r.Millis, 0)
	}
	if s.rules.Settings.Anonymize {
		s.mask(sender)
	}
	s.writer.Add(sender, stored)
}

func (s *storing) isPublic(agents *requests.Dictionary) func(agent int32, client, forwarded []byte) bool {
	named := make([]*crawler.Crawler, agents.Len())
	for agent := range named {
		named[agent] = s.identifier.Name(agents.At(int32(agent)), nil)
	}
	return func(agent int32, client, forwarded []byte) bool {
		if named[agent] != nil {
			return secrets.Public(named[agent])
		}
		return secrets.Public(s.identifier.Name(nil, s.identifier.Resolve(client, forwarded)))
	}
}

// mask leaves whole only the client of a crawler that cannot be a person, and the trusted proxies before it.
func (s *storing) mask(sender *requests.Sender) {
	day, _, _ := civil.DayAround(s.request.Time, s.rules.Jobs.Zone)
	var id rules.Identity
	s.identifier.Identify(&id, sender.Client, sender.Forwarded, sender.Agent, day)
	switch {
	case id.Masked:
		sender.Client, sender.Forwarded = s.identifier.MaskChain(sender.Client, sender.Forwarded)
	case bytes.Equal(id.Client, sender.Client): // a fetcher may pass on the address of the person that it acts for
		sender.Forwarded = nil
	default:
		sender.Forwarded = sender.Forwarded[max(bytes.LastIndex(sender.Forwarded, id.Client), 0):]
	}
}

func (s *storing) Flush() error { return s.writer.Flush() }
