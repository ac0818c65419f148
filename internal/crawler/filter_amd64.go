//go:build !purego

package crawler

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2

// set folds an agent of at most maxAgentLength bytes.
func (a *foldedAgent) set(agent []byte) {
	if hasAVX2 && len(agent) >= 32 {
		a.buffer[0], a.text = edge, a.buffer[1:1+len(agent)]
		foldAVX2(&a.text[0], agent)
	} else {
		a.setPortable(agent)
	}
}

func (f *filter) sift(a *foldedAgent) {
	if hasAVX2 {
		siftAVX2(f, a)
	} else {
		f.siftPortable(a)
	}
}

// foldAVX2 does what appendFolded does, for 32 bytes or more, and writes 32 edges after them.
//
//go:noescape
func foldAVX2(dst *byte, text []byte)

//go:noescape
func siftAVX2(f *filter, a *foldedAgent)
