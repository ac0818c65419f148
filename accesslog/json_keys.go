package accesslog

import "bytes"

// jsonKey is one key of one object.
type jsonKey struct {
	head, tail uint64 // the name's first and last eight bytes
	parent     *jsonKey
	id         uint64
	text       []byte
	path       string
	field
}

// unknownKey stands for a key that is too long or too deep to mean anything, and for all the keys within it.
var unknownKey = new(jsonKey)

// keyTable remembers what the keys that a parser has met mean, by open addressing.
type keyTable struct {
	slots   [2 * mostNames]*jsonKey
	count   int
	root    jsonKey
	mapping *mapping
}

// keyEnds needs room for eight bytes in name.
func keyEnds(name []byte) (head, tail uint64) {
	head = le.Uint64(name[:8])
	if len(name) < 8 {
		return head << 8 << ((56 - 8*len(name)) & 63), 0
	}
	return head, le.Uint64(name[len(name)-8:])
}

func (t *keyTable) find(parent *jsonKey, name []byte) *jsonKey {
	head, tail := keyEnds(name)
	for slot := (head + parent.id + (tail+head>>32)*31) * 0x9e3779b97f4a7c15 >> 40; ; slot++ {
		place := &t.slots[slot%uint64(len(t.slots))]
		key := *place
		if key == nil {
			return t.add(place, parent, name)
		}
		if key.head == head && key.tail == tail && key.parent == parent && len(key.text) == len(name) && (len(name) <= 16 || bytes.Equal(key.text, name)) {
			return key
		}
	}
}

// add looks a new key up by its path. A full table forgets all, as clients can send any number of headers.
func (t *keyTable) add(place **jsonKey, parent *jsonKey, name []byte) *jsonKey {
	if parent == unknownKey || len(parent.path)+len(name) > longestKey {
		return unknownKey
	}
	if t.count++; t.count%mostNames == 0 {
		clear(t.slots[:])
		return t.find(parent, name)
	}
	key := &jsonKey{parent: parent, id: uint64(t.count) << 20, text: bytes.Clone(name), path: string(name)}
	if parent != &t.root {
		key.path = parent.path + "." + key.path
	}
	key.head, key.tail = keyEnds(name)
	key.field = t.mapping.lookUp(key.path)
	*place = key
	return key
}
