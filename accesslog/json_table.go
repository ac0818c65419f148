package accesslog

import (
	"bytes"
	"strings"
	"sync"
)

// jsonKey is one key of one object.
type jsonKey struct {
	head, tail uint64 // the first and last eight bytes, folded
	place      uint64 // the object that it is in, and its length
	name       []byte
	vendor     string
	role       role
	rank       uint16 // higher wins
	object     uint16 // the number of the object that is its value, or 0
}

// keyTable finds keys by open addressing. keys[0] stands for every unknown key.
type keyTable struct {
	slots   [1 << slotBits]uint16
	keys    []jsonKey
	objects map[string]uint16
	lengths [256]uint32 // by object and first byte, the lengths that keys have
}

const (
	slotBits   = 12
	rootObject = 1
	foldedCase = ones * 0x20
)

var (
	defaultKeys = sync.OnceValue(func() *keyTable { return newKeyTable([roleCount]string{}) })

	// envelopeKeys are where Docker, journald and log shippers put the line that they wrap.
	envelopeKeys = sync.OnceValue(func() *keyTable {
		t := emptyKeyTable()
		for _, key := range []string{"log", "message", "textPayload"} {
			t.add(key, roleOther, "")
		}
		return t
	})
)

func emptyKeyTable() *keyTable {
	return &keyTable{keys: make([]jsonKey, 1), objects: map[string]uint16{"": rootObject}}
}

// newKeyTable holds the user's keys, and the known ones for the other roles.
func newKeyTable(mapped [roleCount]string) *keyTable {
	t := emptyKeyTable()
	var taken [roleCount]bool
	for r, key := range mapped {
		if key != "" {
			t.add(key, role(r), "json")
			taken[r] = true
		}
	}
	if taken[roleURL] || taken[rolePath] || taken[roleRequest] { // these stand in for each other
		taken[roleURL], taken[rolePath], taken[roleRequest] = true, true, true
	}
	for _, vendor := range jsonVendors {
		for r, keys := range vendor.keys {
			for key := range strings.FieldsSeq(keys) {
				if !taken[r] {
					t.add(key, role(r), vendor.name)
				}
			}
		}
	}
	return t
}

// add enters a path under every way to divide it between nested objects and dotted keys.
func (t *keyTable) add(path string, r role, vendor string) {
	steps := strings.Split(strings.ToLower(path), ".")
	rank := uint16(1<<16 - len(t.keys))
	for from := range steps {
		parent := t.object(steps[:from])
		for to := from + 1; to <= len(steps); to++ {
			key := t.enter(parent, strings.Join(steps[from:to], "."))
			if to < len(steps) {
				key.object = t.object(steps[:to])
			} else if key.role == ignored {
				key.role, key.rank, key.vendor = r, rank, vendor
			}
		}
	}
}

func (t *keyTable) object(steps []string) uint16 {
	path := strings.Join(steps, ".")
	if t.objects[path] == 0 {
		t.objects[path] = uint16(len(t.objects) + 1)
	}
	return t.objects[path]
}

func (t *keyTable) enter(object uint16, name string) *jsonKey {
	padded := append([]byte(name), make([]byte, 8)...)[:len(name)]
	if key := t.find(object, padded); key != &t.keys[0] {
		return key
	}
	key := jsonKey{name: padded, place: uint64(object)<<32 | uint64(len(name))}
	key.head, key.tail = keyEnds(padded)
	slot := keySlot(key.head, key.tail, key.place)
	for t.slots[slot] != 0 {
		slot = (slot + 1) % uint64(len(t.slots))
	}
	if name != "" {
		t.lengths[keyGroup(object, name[0])] |= 1 << (len(name) % 32)
	}
	t.slots[slot], t.keys = uint16(len(t.keys)), append(t.keys, key)
	return &t.keys[len(t.keys)-1]
}

func keyGroup(object uint16, first byte) byte { return byte(object)*37 + first&31 }

// mayHold rules most unknown keys out for less than find would cost.
func (t *keyTable) mayHold(object uint16, first byte, length int) bool {
	return object != 0 && t.lengths[keyGroup(object, first)]>>(length&31)&1 != 0
}

// keyEnds needs room for eight bytes in name.
func keyEnds(name []byte) (head, tail uint64) {
	head = le.Uint64(name[:8]) | foldedCase
	if len(name) < 8 {
		return head << 8 << ((56 - 8*len(name)) & 63), 0
	}
	return head, le.Uint64(name[len(name)-8:]) | foldedCase
}

func keySlot(head, tail, place uint64) uint64 {
	return (head + place + (tail+head>>32)*31) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
}

func (t *keyTable) find(object uint16, name []byte) *jsonKey {
	head, tail := keyEnds(name)
	place := uint64(object)<<32 | uint64(len(name))
	for slot := keySlot(head, tail, place); ; slot++ {
		i := t.slots[slot%uint64(len(t.slots))]
		key := &t.keys[i]
		if i == 0 || key.head == head && key.tail == tail && key.place == place && (len(name) <= 16 || sameMiddle(key.name, name)) {
			return key
		}
	}
}

// sameMiddle compares what keyEnds leaves out of two keys of one length over 16.
func sameMiddle(a, b []byte) bool {
	if len(a) <= 24 {
		return le.Uint64(a[8:])|foldedCase == le.Uint64(b[8:])|foldedCase
	}
	return bytes.EqualFold(a, b)
}
