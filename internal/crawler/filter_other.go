//go:build !amd64 || purego

package crawler

func (a *foldedAgent) set(agent []byte) { a.setPortable(agent) }

func (f *filter) sift(a *foldedAgent) { f.siftPortable(a) }
