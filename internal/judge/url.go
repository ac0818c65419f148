package judge

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"logmill/internal/referrers"
	"logmill/internal/secrets"
	"logmill/internal/urlmask"
)

// URL is what the rules see in a URL.
type URL struct {
	content content
	threat  threat
	// pathBit and wholeBit stand for the path and for the whole URL in a set of 64.
	pathBit, wholeBit uint8
	// clue is the number of the rules' word that makes it a threat, or 0.
	clue uint16
}

type content uint8

const (
	page content = iota
	call
	feed
	download
	guide
	style
	image
	icon
	ignored
)

// threat is ordered: a URL has the gravest that any of its parts has.
type threat uint8

const (
	harmless threat = iota
	script
	login
	apiLogin
	assetDoor
	door
	productLogin
	remoteLogin
	secret
	attack
)

// Referrer is what the rules see in a referrer. Its zero value is that of a request without one.
type Referrer struct {
	present bool
	// pathBit is that of the page that it names.
	pathBit uint8
}

type pathRules struct {
	extensions, parts wordSet
	ignored, attacks  [][]byte
	callParameters    [][]byte
	clues             []string // by URL.clue
	firstAttack       uint16   // the clue of attacks[0]
	attackStarts      [1 << gramBits]bool
	hasShortAttack    bool
}

const gramLength, gramBits = 3, 14

// wordSet finds short words in any letter case.
type wordSet struct {
	lengths  [256]uint32 // by first byte in lower case, a bit for each length, so that most misses need no hash
	meanings map[string]URL
	starts   []string // the words that end in *, without it
}

// hiddenAttack is the clue of an attack in a value that is not stored.
const hiddenAttack = 1

const maxWordLength = 64

func (s *wordSet) add(word string, meaning URL) {
	if s.meanings == nil {
		s.meanings = map[string]URL{}
	}
	if start, open := strings.CutSuffix(word, "*"); open && start != "" {
		s.starts, s.meanings[start] = append(s.starts, start), meaning
		return
	}
	s.lengths[word[0]|0x20] |= 1 << ((len(word) + int(word[len(word)-1]|0x20)) % 32)
	s.meanings[word] = meaning
}

func (s *wordSet) find(word []byte) URL {
	n := len(word)
	for _, start := range s.starts {
		if n >= len(start) && word[0]|0x20 == start[0]|0x20 && strings.EqualFold(string(word[:len(start)]), start) {
			return s.meanings[start]
		}
	}
	if n == 0 || n > maxWordLength || s.lengths[word[0]|0x20]>>((n+int(word[n-1]|0x20))%32)&1 == 0 {
		return URL{}
	}
	var buffer [maxWordLength]byte
	return s.meanings[string(appendLower(buffer[:0], word))]
}

func appendLower(dst, text []byte) []byte {
	for _, c := range text {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func newPathRules(all values) pathRules {
	p := pathRules{clues: []string{"", hiddenAttack: "a hole in a parameter"}}
	add := func(set *wordSet, name string, meaning URL) {
		for _, word := range all[name] {
			if meaning.threat >= assetDoor {
				meaning.clue = uint16(len(p.clues))
				p.clues = append(p.clues, strings.TrimSuffix(word, "*"))
			}
			set.add(word, meaning)
		}
	}
	add(&p.extensions, "styles", URL{content: style})
	add(&p.extensions, "images", URL{content: image})
	add(&p.extensions, "downloads", URL{content: download})
	add(&p.extensions, "calls", URL{content: call})
	add(&p.extensions, "feed-extensions", URL{content: feed})
	add(&p.extensions, "scripts", URL{threat: script})
	add(&p.parts, "icons", URL{content: icon})
	add(&p.parts, "guides", URL{content: guide})
	add(&p.parts, "feeds", URL{content: feed})
	add(&p.parts, "call-folders", URL{content: call})
	add(&p.parts, "logins", URL{threat: login})
	add(&p.parts, "script-folders", URL{threat: script})
	add(&p.parts, "asset-doors", URL{threat: assetDoor})
	add(&p.parts, "doors", URL{threat: door})
	add(&p.parts, "product-logins", URL{threat: productLogin})
	add(&p.parts, "remote-logins", URL{threat: remoteLogin})
	add(&p.parts, "secrets", URL{threat: secret})
	p.firstAttack, p.clues = uint16(len(p.clues)), append(p.clues, all["attacks"]...)
	p.ignored, p.attacks = asBytes(all["ignored-paths"]), asBytes(all["attacks"])
	p.callParameters = asBytes(all["call-parameters"])
	for _, attack := range p.attacks {
		if len(attack) < gramLength {
			p.hasShortAttack = true
		} else {
			p.attackStarts[gramOf(attack)] = true
		}
	}
	return p
}

func asBytes(words []string) (texts [][]byte) {
	for _, word := range words {
		texts = append(texts, []byte(word))
	}
	return texts
}

// URL returns the traits of a URL in its stored form.
func (r *Rules) URL(url []byte) URL { return r.URLs()(url) }

// URLs returns [Rules.URL] for texts that do not change while it is used. It is quicker if they come in order, and so
// share their folders and paths.
func (r *Rules) URLs() func([]byte) URL {
	var lastFolder, lastPath []byte
	var ofFolder, ofPath URL
	return func(url []byte) URL {
		var query, folder, name, extension []byte
		path, mayAttack := url, false
		if masks, plain := urlmask.Plain(url); plain {
			folder, name, extension = masks.CutName(url)
			mayAttack = masks.Dots&(masks.Dots>>1) != 0
		} else {
			path, query = cutQuery(secrets.Shown(url))
			mayAttack = len(query) > 0 || mayHideAttack(path)
			if len(path) > 0 && bytes.Equal(path, lastPath) {
				return r.paths.ofWhole(ofPath, url, path, query, mayAttack)
			}
			folder, name, extension = cutName(path)
		}
		if !bytes.Equal(folder, lastFolder) {
			lastFolder, ofFolder = folder, r.paths.ofFolder(folder)
		}
		lastPath, ofPath = path, r.paths.ofName(ofFolder, name, extension)
		ofPath.pathBit = bitOfPath(path)
		return r.paths.ofWhole(ofPath, url, path, query, mayAttack)
	}
}

func (p *pathRules) ofWhole(u URL, url, path, query []byte, mayAttack bool) URL {
	u.wholeBit = u.pathBit
	if len(path) < len(url) {
		u.wholeBit = bitOf(url)
		if u.content == page && hasParameter(query, p.callParameters) {
			u.content = call
		}
		if u.threat == remoteLogin && bytes.Contains(query, []byte("for=")) {
			u.threat = harmless // Jetpack signs its calls
		}
	}
	if mayAttack {
		p.findAttack(url, &u)
	}
	if len(path) < len(url) && u.threat < secret && secrets.Hostile(url) {
		u.threat, u.clue = attack, hiddenAttack
	}
	if u.threat == harmless && (len(path) == 0 || path[0] == '*' || hasAnyPrefix(path, p.ignored)) {
		u.content = ignored
	}
	return u
}

func cutQuery(url []byte) (path, query []byte) {
	if at := bytes.IndexByte(url, '?'); at >= 0 {
		return url[:at], url[at:]
	}
	return url, nil
}

// Two bits are kept apart, since a referrer that is only a site's name is common and is judged differently.
const (
	rootBit = iota
	otherSiteBit
	keptBits
)

func bitOf(text []byte) uint8 { return keptBits + uint8(xxh3.Hash(text)%(64-keptBits)) }

// bitOfPath takes no heed of a last slash, which many sites add or drop by a redirect.
func bitOfPath(path []byte) uint8 {
	path = bytes.TrimSuffix(path, []byte("/"))
	if len(path) == 0 {
		return rootBit
	}
	return bitOf(path)
}

func hasParameter(query []byte, names [][]byte) bool {
	for _, name := range names {
		at := bytes.Index(query, name)
		if end := at + len(name); at > 0 && (query[at-1] == '?' || query[at-1] == '&') && (end == len(query) || query[end] == '=') {
			return true
		}
	}
	return false
}

// hasAnyPrefix takes prefixes in lower case, and text in any.
func hasAnyPrefix(text []byte, prefixes [][]byte) bool {
	for _, prefix := range prefixes {
		last := len(prefix) - 1
		if len(text) > last && text[last]|0x20 == prefix[last]|0x20 && bytes.EqualFold(text[:last+1], prefix) {
			return true
		}
	}
	return false
}

func mayHideAttack(path []byte) bool {
	return bytes.IndexByte(path, '%') >= 0 || bytes.IndexByte(path, '$') >= 0 || bytes.Contains(path, []byte(".."))
}

// cutName is [urlmask.Masks.CutName] for any path.
func cutName(path []byte) (folder, name, extension []byte) {
	for len(path) > 0 && path[len(path)-1] == '/' {
		path = path[:len(path)-1]
	}
	start := bytes.LastIndexByte(path, '/') + 1
	if dot := bytes.LastIndexByte(path[start:], '.'); dot >= 0 {
		extension = path[start+dot+1:]
	}
	return path[:start], path[start:], extension
}

func (p *pathRules) ofFolder(folder []byte) (u URL) {
	for part := range bytes.SplitSeq(folder, []byte("/")) {
		u.takePart(p.parts.find(part))
	}
	return u
}

func (u *URL) takePart(named URL) {
	if named.content == call {
		u.content = call
	}
	if named.threat > u.threat && named.threat != login {
		u.threat, u.clue = named.threat, named.clue
	}
}

// ofName completes the traits of a folder with those of a name in it.
func (p *pathRules) ofName(u URL, name, extension []byte) URL {
	named, typed := p.parts.find(name), p.extensions.find(extension)
	u.takePart(named)
	switch {
	case named.content != page:
		u.content = named.content
	case len(name) > len("sitemap") && isSitemap(name):
		u.content = guide
	case typed.content != page:
		u.content = typed.content
	}
	switch {
	case u.threat == assetDoor && u.content != page:
		u.threat, u.clue = harmless, 0
	case u.threat == secret && (u.content == image || u.content == style): // a picture in an article about them
		u.threat = door
	case u.threat == harmless && named.threat == login && u.content == call:
		u.threat = apiLogin
	case u.threat == harmless && named.content == page:
		u.threat = max(named.threat, typed.threat)
	}
	return u
}

func isSitemap(name []byte) bool {
	name = bytes.TrimSuffix(name, []byte(".gz"))
	return (bytes.HasSuffix(name, []byte(".xml")) || bytes.HasSuffix(name, []byte(".txt"))) && bytes.Contains(name, []byte("sitemap"))
}

// gramOf returns the place in attackStarts of the three bytes that a text starts with, in any letter case.
func gramOf(text []byte) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | 0x202020) * 0x9E3779B1 >> (32 - gramBits)
}

// mayHoldAttack spares most URLs a search for each of the attacks.
func (p *pathRules) mayHoldAttack(url []byte) bool {
	for ; len(url) >= gramLength; url = url[1:] {
		if p.attackStarts[gramOf(url)] {
			return true
		}
	}
	return p.hasShortAttack
}

func (p *pathRules) findAttack(url []byte, u *URL) {
	if !p.mayHoldAttack(url) {
		return
	}
	var buffer [512]byte
	lower := appendLower(buffer[:0], url[:min(len(url), len(buffer))])
	if i := slices.IndexFunc(p.attacks, func(text []byte) bool { return bytes.Contains(lower, text) }); i >= 0 {
		u.threat, u.clue = attack, p.firstAttack+uint16(i)
	}
}

// Referrer returns the traits of a referrer in its stored form.
func (r *Rules) Referrer(referrer []byte) Referrer {
	if len(referrer) <= 1 {
		return Referrer{}
	}
	path, _ := cutQuery(secrets.Shown(referrer))
	if slash := bytes.IndexByte(path, '/'); slash > 0 && bytes.HasPrefix(path[slash:], []byte("//")) {
		path = path[slash+2:]
		slash = bytes.IndexByte(path, '/')
		if slash < 0 || slash == len(path)-1 {
			return Referrer{true, bitOfHome(referrer)}
		}
		path = path[slash:]
	}
	return Referrer{true, bitOfPath(path)}
}

// bitOfHome tells a search engine's or social site's home page from what may be the site's own.
func bitOfHome(referrer []byte) uint8 {
	if source, _ := referrers.Of(string(referrer), ""); source.Channel != referrers.Other && source.Channel != "" {
		return otherSiteBit
	}
	return rootBit
}
