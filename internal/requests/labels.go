package requests

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/klauspost/compress/s2"

	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/judge"
)

// Label is what the rules make of a visitor's day.
type Label struct {
	Site string
	// Crawler is empty for a visitor that has no name, and so are Operator and Purpose.
	Crawler, Operator, Purpose string
	Verification               crawler.Verification
	Kind                       judge.Kind
	Reasons                    string
	// Robots is the tokens that the crawler answers to in robots.txt, so that a change to them shows here.
	Robots string
	// Public is set if the values in the visitor's queries may be shown.
	Public bool
}

// Labels are the labels of one segment's visitors. They follow from the segments of its day and the rules.
type Labels struct {
	Distinct []Label
	// Of gives for each visitor the place of its label in Distinct.
	Of []int32
	// Again is set for each visitor that stands for the same client and agent as an earlier one of the day.
	Again []bool
	// Resolved is empty if every visitor's client is its peer. Otherwise it has each visitor's client, or nil for the peer.
	Resolved [][]byte
	// Claims are the visitors that address ranges could verify.
	Claims []Claim
}

// Claim is a client that gave a crawler's name. Label is a place in Labels.Distinct.
type Claim struct {
	Label  int32
	Client []byte
}

// LabelsFile returns the name of a segment's labels in the folder's manifest.
func (i *Info) LabelsFile() string {
	return dataset.Private + "labels/" + strings.TrimSuffix(strings.TrimPrefix(i.Name, dataset.Requests), suffix)
}

// Client returns who made the requests of the visitor at a place in s.Visitors. It needs the column Clients.
func (l *Labels) Client(s *Segment, visitor int) []byte {
	if len(l.Resolved) > 0 && l.Resolved[visitor] != nil {
		return l.Resolved[visitor]
	}
	return s.Clients.At(s.Visitors[visitor].Client)
}

// Encode returns the labels as they are stored. Equal labels give equal bytes.
func (l *Labels) Encode() []byte {
	var data []byte
	number := func(n int) { data = binary.AppendUvarint(data, uint64(n)) }
	text := func(text string) {
		number(len(text))
		data = append(data, text...)
	}
	number(len(l.Distinct))
	for _, label := range l.Distinct {
		for _, field := range [...]string{label.Site, label.Crawler, label.Operator, label.Purpose, label.Reasons, label.Robots} {
			text(field)
		}
		public := byte(0)
		if label.Public {
			public = 1
		}
		data = append(data, byte(label.Verification), byte(label.Kind), public)
	}
	number(len(l.Claims))
	for _, claim := range l.Claims {
		number(int(claim.Label))
		text(string(claim.Client))
	}
	number(len(l.Of))
	for i, place := range l.Of {
		place *= 2
		if l.Again[i] {
			place++
		}
		number(int(place))
	}
	number(len(l.Resolved))
	for _, client := range l.Resolved {
		text(string(client))
	}
	return s2.Encode(nil, data)
}

// Read replaces the labels by those of a segment.
func (l *Labels) Read(ctx context.Context, folder *dataset.Snapshot, info *Info) error {
	return l.read(ctx, folder, info, true)
}

// ReadClaims is Read for only Distinct and Claims.
func (l *Labels) ReadClaims(ctx context.Context, folder *dataset.Snapshot, info *Info) error {
	return l.read(ctx, folder, info, false)
}

func (l *Labels) read(ctx context.Context, folder *dataset.Snapshot, info *Info, all bool) error {
	packed, err := folder.ReadAll(ctx, info.LabelsFile())
	if err != nil {
		return err
	}
	data, err := s2.Decode(nil, packed)
	if err != nil || !l.decode(data, all) {
		return folder.Damaged(info.LabelsFile(), "it does not decode")
	}
	return nil
}

func (l *Labels) decode(data []byte, all bool) bool {
	in := fields{rest: data}
	l.Distinct = resized(l.Distinct, in.count())
	for i := range l.Distinct {
		l.Distinct[i] = Label{Site: string(in.text()), Crawler: string(in.text()), Operator: string(in.text()), Purpose: string(in.text()),
			Reasons: string(in.text()), Robots: string(in.text()),
			Verification: crawler.Verification(in.number()), Kind: judge.Kind(in.number()), Public: in.number() != 0}
	}
	l.Claims = resized(l.Claims, in.count())
	for i := range l.Claims {
		l.Claims[i] = Claim{int32(in.number()), in.text()}
	}
	if !all {
		return !in.failed
	}
	l.Of = resized(l.Of, in.count())
	l.Again = resized(l.Again, len(l.Of))
	for i := range l.Of {
		n := in.number()
		l.Of[i], l.Again[i] = int32(n/2), n%2 == 1
	}
	l.Resolved = resized(l.Resolved, in.count())
	for i := range l.Resolved {
		l.Resolved[i] = in.text()
	}
	return !in.failed && len(in.rest) == 0
}

// fields reads varints and texts. Past a fault it gives only zeros.
type fields struct {
	rest   []byte
	failed bool
}

func (f *fields) number() uint64 {
	n, size := binary.Uvarint(f.rest)
	if size <= 0 {
		f.rest, f.failed = nil, true
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

// count reads a number of things that each take a byte or more.
func (f *fields) count() int {
	n := f.number()
	if n > uint64(len(f.rest)) {
		f.rest, f.failed = nil, true
		return 0
	}
	return int(n)
}

func (f *fields) text() (text []byte) {
	if n := f.count(); n > 0 {
		text, f.rest = f.rest[:n:n], f.rest[n:]
	}
	return text
}
