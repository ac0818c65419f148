package jobs

import (
	"bytes"
	"encoding/binary"

	"logmill/accesslog"
)

// sender is a copy of the fields of a line that decide its Origin.
type sender struct {
	client, agent, host, forwarded []byte
	text                           []byte // holds them
}

// hashSender looks only at the lengths and ends of the fields, which is enough to tell neighbours apart.
func hashSender(r *accesslog.Request) uint64 {
	lengths := uint64(len(r.Client) + len(r.Agent)<<8 + len(r.Host)<<16)
	return (lengths + lastWord(r.Client) + 3*lastWord(r.Agent) + 5*lastWord(r.Forwarded)) * 0x9E3779B97F4A7C15
}

func lastWord(text []byte) uint64 {
	if len(text) < 8 {
		return 0
	}
	return binary.LittleEndian.Uint64(text[len(text)-8:])
}

func (s *sender) set(r *accesslog.Request) {
	s.text = s.text[:0]
	s.client, s.agent, s.host, s.forwarded = s.keep(r.Client), s.keep(r.Agent), s.keep(r.Host), s.keep(r.Forwarded)
}

// keep returns a copy that is valid until the next set.
func (s *sender) keep(text []byte) []byte {
	if len(text) == 0 {
		return nil
	}
	s.text = append(s.text, text...)
	return s.text[len(s.text)-len(text):]
}

func (s *sender) equals(r *accesslog.Request) bool {
	return sameText(s.client, r.Client) && bytes.Equal(s.agent, r.Agent) && sameText(s.host, r.Host) && sameText(s.forwarded, r.Forwarded)
}

// sameText spares the call for texts that are mostly empty.
func sameText(a, b []byte) bool { return len(a)+len(b) == 0 || bytes.Equal(a, b) }
