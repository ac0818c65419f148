package overlap

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"logmill/internal/client"
	"logmill/internal/requests"
	"logmill/internal/secrets"
)

// Every log has a request's time, peer, method, URL and size, and those make its hash. The other fields are details,
// which one shape of a log may have and another lack.

// details holds a hash of each of detailColumns, or 0 where the field is empty.
type details [len(detailColumns)]int64

// Of the response time only its presence is kept, since formats round it differently.
var detailColumns = [...]requests.Columns{requests.Hosts, requests.Forwards, requests.Agents, requests.Statuses, requests.Referrers, requests.Millis}

func (d details) without(columns requests.Columns) details {
	for i, column := range detailColumns {
		if columns&column != 0 {
			d[i] = 0
		}
	}
	return d
}

func (d *details) columns() (present requests.Columns) {
	for i, column := range detailColumns {
		if d[i] != 0 {
			present |= column
		}
	}
	return present
}

// hasher hashes the rows of one segment after another, and each text of a segment once at most.
type hasher struct {
	// masked is set under --anonymize, where a crawler's address is whole only in a log that has its agent.
	masked bool

	*requests.Segment
	hosts, clients, forwards, agents, methods, urls, paths, referrers []uint64
	scratch                                                           []byte
}

func (h *hasher) start(s *requests.Segment) {
	h.Segment = s
	for hashes, texts := range map[*[]uint64]*requests.Dictionary{&h.hosts: &s.Hosts, &h.clients: &s.Clients, &h.forwards: &s.Forwards,
		&h.agents: &s.Agents, &h.methods: &s.Methods, &h.urls: &s.URLs, &h.paths: &s.URLs, &h.referrers: &s.Referrers} {
		*hashes = slices.Grow((*hashes)[:0], texts.Len())[:texts.Len()]
		clear(*hashes)
	}
}

// text returns the hash of a dictionary's text in the form that spell gives it, or 0 if it is empty.
func (h *hasher) text(known []uint64, texts *requests.Dictionary, number int32, spell func(to, text []byte) []byte) uint64 {
	if text := texts.At(number); known[number] == 0 && len(text) > 0 {
		if spell != nil {
			h.scratch = slices.Grow(h.scratch[:0], 2*len(text)+64)
			text = spell(h.scratch, text)
		}
		known[number] = xxh3.Hash(text) | 1
	}
	return known[number]
}

// hidden spells a URL as it would be stored for any visitor.
func hidden(to, url []byte) []byte { return secrets.Store(to, url, false) }

// of returns the hash of a row's request, apart from its time, and its details.
func (h *hasher) of(v *requests.Visitor, row int32) (uint64, details) {
	h.LookAhead(row)
	var spellClient func(to, text []byte) []byte
	if h.masked {
		spellClient = client.Mask
	}
	request := hashOf(h.text(h.clients, &h.Clients, v.Client, spellClient), h.text(h.methods, &h.Methods, h.Method[row], nil),
		h.text(h.urls, &h.URLs, h.URL[row], hidden), uint64(h.Bytes[row]))
	return request, details{int64(h.text(h.hosts, &h.Hosts, v.Host, nil)), int64(h.text(h.forwards, &h.Forwards, v.Forwarded, nil)),
		int64(h.text(h.agents, &h.Agents, v.Agent, nil)), int64(h.Status[row]),
		int64(h.text(h.referrers, &h.Referrers, h.Referrer[row], hidden)), int64(min(h.Millis[row], 0) + 1)}
}

// errand hashes who asked for which path, in a row that has been through [hasher.of].
func (h *hasher) errand(v *requests.Visitor, row int32) uint64 {
	return 31*h.clients[v.Client] + h.text(h.paths, &h.URLs, h.URL[row], func(_, url []byte) []byte {
		path, _, _ := bytes.Cut(url, []byte("?"))
		return path
	})
}

// hashOf is the same in every release, since erased requests are known by it.
func hashOf(a, b, c, d uint64) uint64 {
	var words [32]byte
	for i, word := range [...]uint64{a, b, c, d} {
		binary.LittleEndian.PutUint64(words[8*i:], word)
	}
	return xxh3.Hash(words[:])
}
