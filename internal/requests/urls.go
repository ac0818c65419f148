package requests

import (
	"bytes"
	"encoding/binary"

	"logmill/internal/mapreduce"
	"logmill/internal/parquetio"
	"logmill/internal/prefetch"
	"logmill/internal/secrets"
	"logmill/internal/textsort"
)

// urlList is a column's distinct URLs as they were logged. They get their stored forms only when the segment is written.
type urlList struct {
	hashes hashes
	// entries holds for each URL a word with its tag and length, and then its text, padded to whole words.
	// A tag is the URL's number, and below that a bit for each audience whose form of it the entry is.
	entries []byte
	count   int
}

// A URL's stored form depends on who asked for it.
const (
	private = iota
	public
	audiences
)

const (
	wordBytes = 8
	everyone  = 1<<audiences - 1
)

func (l *urlList) reset() {
	l.hashes.reset()
	l.entries, l.count = l.entries[:0], 0
}

// take numbers the URLs of some rows of a batch.
func (l *urlList) take(urls *batchTexts, rows int, g *glance) {
	for _, i := range l.hashes.glance(urls.hashes[:rows], g) {
		wanted := slotFor(urls.hashes[i])
		s := l.hashes.find(wanted)
		g.numbers[i] = s.number
		if s.high == 0 {
			g.numbers[i] = l.hashes.add(s, wanted)
			l.add(urls.at(i))
		}
	}
}

func (l *urlList) add(url []byte) {
	l.append(url, uint32(l.count)<<audiences|everyone)
	l.count++
}

func (l *urlList) append(url []byte, tag uint32) textsort.Item {
	start, size := len(l.entries), wordBytes+(len(url)+wordBytes-1)&^(wordBytes-1)
	l.entries = withRoom(l.entries, size)[:start+size]
	entry := l.entries[start:]
	binary.LittleEndian.PutUint64(entry[size-wordBytes:], 0)
	binary.LittleEndian.PutUint64(entry, uint64(tag)<<32|uint64(len(url)))
	copy(entry[wordBytes:], url)
	return textsort.Item{At: uint32(start/wordBytes + 1), Length: uint32(len(url))}
}

func (l *urlList) text(item textsort.Item) []byte { return l.entries[wordBytes*item.At:][:item.Length] }

func (l *urlList) tag(item textsort.Item) uint32 {
	return binary.LittleEndian.Uint32(l.entries[wordBytes*item.At-4:])
}

func (l *urlList) size() int { return len(l.entries) + entryBytes*l.count }

// urlSorter makes the dictionaries of urlLists. In order, URLs pack better, and all who read them find their work nearby.
type urlSorter struct {
	page         []byte
	items, spare []textsort.Item
	places       []int32 // by use
	scratch      [1 << 10]byte
}

// sort takes each row's use of the list: its URL's number times audiences, plus its audience. It replaces those by
// places in the dictionary, whose page is valid until the next call.
func (s *urlSorter) sort(l *urlList, uses []int32, screens bool) (page []byte, count int) {
	s.places = resized(s.places, audiences*l.count)
	clear(s.places)
	for _, use := range uses {
		s.places[use] = 1
	}
	s.listForms(l, screens)
	s.spare = resized(s.spare, len(s.items))
	textsort.Sort(l.entries, s.items, s.spare)

	page = resized(s.page, len(l.entries))[:0]
	var last []byte
	for i, item := range s.items {
		if i%8 == 0 && i+24 <= len(s.items) {
			var ahead [16]uintptr
			for k, item := range s.items[i+16:][:8] {
				ahead[2*k] = prefetch.Address(&l.entries[wordBytes*item.At-1])
				ahead[2*k+1] = ahead[2*k] + uintptr(item.Length)
			}
			prefetch.Lines(ahead[:])
		}
		if text := l.text(item); i == 0 || !bytes.Equal(text, last) {
			page, last = parquetio.AppendText(page, text), text
			count++
		}
		tag := l.tag(item)
		places := s.places[tag>>audiences*audiences:]
		for audience := range audiences {
			if tag>>audience&1 != 0 {
				places[audience] = int32(count - 1)
			}
		}
	}
	for row, use := range uses {
		uses[row] = s.places[use]
	}
	s.page = page
	return page, count
}

// listForms lists the stored forms that are in use, and adds to l those that differ from what was logged.
func (s *urlSorter) listForms(l *urlList, screens bool) {
	s.items = resized(s.items, l.count)[:0]
	at := uint32(0)
	for number := range uint32(l.count) {
		item := textsort.Item{At: at + 1, Length: binary.LittleEndian.Uint32(l.entries[wordBytes*at:])}
		at = item.At + (item.Length+wordBytes-1)/wordBytes
		url := l.text(item)
		plain := secrets.IsPlain(url)
		hides := !plain && screens && secrets.MayHold(url)
		if plain || !hides && !needsMending(url) {
			s.items = append(s.items, item)
			continue
		}
		for audience := range uint32(audiences) {
			if s.places[audiences*number+audience] == 0 {
				continue
			}
			form := url
			if hides {
				form = secrets.Store(s.scratch[:0], url, audience == public)
			}
			if needsMending(form) {
				form = []byte(mapreduce.Mend(form))
			}
			s.items = append(s.items, l.append(form, number<<audiences|1<<audience))
		}
	}
}

// Screen hides in the URLs and referrers what today's rules hide from each visitor's label.
func (s *Segment) Screen(labels *Labels) {
	var sorter urlSorter
	screen := func(texts *Dictionary, numbers []int32) {
		var list urlList
		for number := range int32(texts.Len()) {
			list.add(texts.At(number))
		}
		for i, v := range s.Visitors {
			for row := range v.Rows() {
				numbers[row] *= audiences
				if labels.Distinct[labels.Of[i]].Public {
					numbers[row] += public
				}
			}
		}
		page, count := sorter.sort(&list, numbers, true)
		texts.page = append(texts.page[:0], page...)
		texts.index(count)
	}
	screen(&s.URLs, s.URL)
	screen(&s.Referrers, s.Referrer)
}
