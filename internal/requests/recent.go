package requests

import (
	"bytes"

	"logmill/internal/swar"
	"logmill/internal/texthash"
)

const recentBits = 9

// recentSenders holds the senders of a builder's latest rows. Neighbouring lines mostly come from a few dozen, and
// comparing their texts is quicker than hashing them.
type recentSenders [1 << recentBits]recentSender

type recentSender struct {
	tag     uint64
	turn    int64
	hash    texthash.Hash
	visitor Visitor // but for its client
	length  uint8
	client  [len("1111:2222:3333:4444:5555:6666:7777:8888")]byte
}

// placeOf goes only by the lengths and ends of the texts, which is enough to tell neighbours apart.
func (r *recentSenders) placeOf(s *Sender) (_ *recentSender, tag uint64) {
	tag = (uint64(len(s.Client)+len(s.Agent)<<8) + swar.Last(s.Client) + 3*swar.Last(s.Agent) + 5*swar.Last(s.Forwarded)) * 0x9E3779B97F4A7C15
	return &r[tag>>(64-recentBits)], tag
}

// is takes the numbers of the sender's source, host and forwarded field.
func (r *recentSender) is(s *Sender, v *Visitor, agents *Dictionary) bool {
	known := &r.visitor
	return known.Source == v.Source && known.Host == v.Host && known.Forwarded == v.Forwarded &&
		bytes.Equal(r.client[:r.length], s.Client) && bytes.Equal(agents.At(known.Agent), s.Agent)
}

func (r *recentSender) set(tag uint64, turn int64, hash texthash.Hash, v *Visitor, client []byte) {
	if len(client) <= len(r.client) {
		r.tag, r.turn, r.hash, r.visitor, r.length = tag, turn, hash, *v, uint8(copy(r.client[:], client))
	}
}
