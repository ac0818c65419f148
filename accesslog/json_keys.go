package accesslog

// jsonKey is one key of one object.
type jsonKey struct {
	field
	path   string
	parent *jsonKey
	within map[string]*jsonKey
}

// unknownKey stands for a key that is too long or too deep to mean anything, and for all the keys within it.
var unknownKey = new(jsonKey)

// keyTable remembers what the keys that a parser has met mean.
type keyTable struct {
	root    jsonKey
	count   int
	mapping *mapping
}

func (t *keyTable) find(parent *jsonKey, name []byte) *jsonKey {
	if key := parent.within[string(name)]; key != nil {
		return key
	}
	if parent == unknownKey || len(parent.path)+len(name) > longestKey {
		return unknownKey
	}
	t.count++
	if t.count%mostNames == 0 { // clients can send any number of headers
		t.root.within = nil
	}
	key := &jsonKey{parent: parent, path: string(name)}
	if parent != &t.root {
		key.path = parent.path + "." + key.path
	}
	key.field = t.mapping.lookUp(key.path)
	if parent.within == nil || len(parent.within) == mostNames { // a shape may hold on to a parent
		parent.within = map[string]*jsonKey{}
	}
	parent.within[string(name)] = key
	return key
}
