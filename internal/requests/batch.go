package requests

import "logmill/internal/texthash"

const (
	batchRows  = 128
	batchBytes = 64 << 10
)

// batch holds copies of the texts of a builder's latest rows. Their tables outgrow the processor's cache, and looking up
// many together takes little longer than one.
type batch struct {
	rows, bytes              int
	clients, urls, referrers batchTexts
	visitors                 [batchRows]Visitor // but for their clients
	senders                  [batchRows]texthash.Hash
}

func (t *batch) full() bool { return t.rows == batchRows || t.bytes > batchBytes }

type batchTexts struct {
	text   []byte
	starts [batchRows + 1]int
	hashes [batchRows]texthash.Hash
}

func (t *batchTexts) add(row int, text []byte) {
	start := t.starts[row]
	if end := start + len(text) + texthash.Block; end > len(t.text) {
		t.text = append(t.text, make([]byte, end)...)
	}
	t.starts[row+1], t.hashes[row] = start+len(text), texthash.Copy(t.text[start:], text)
}

func (t *batchTexts) at(row uint8) []byte { return t.text[t.starts[row]:t.starts[row+1]] }
