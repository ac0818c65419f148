package hdfsio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// writers are further connections to the NameNode, made once changes overlap. A client makes one call at
// a time, and each change waits for the NameNode's journal, which can flush many at once.
type writers struct {
	options hdfs.ClientOptions
	busy    atomic.Int32

	mu      sync.Mutex
	clients [7]*hdfs.Client
	idle    *time.Timer
	stopped bool // closed, or the NameNode took no further connection
}

// writersIdle is how long unused writers are kept. Each calls the NameNode once a second for as long as it is open.
const writersIdle = time.Second

// get returns nil if the first connection must do. The caller is counted in busy.
func (w *writers) get(i int) *hdfs.Client {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clients[i] == nil && !w.stopped {
		var err error
		w.clients[i], _, err = newClient(w.options)
		w.stopped = err != nil
	}
	if w.idle == nil {
		w.idle = time.AfterFunc(writersIdle, w.closeIfIdle)
	} else {
		w.idle.Reset(writersIdle)
	}
	return w.clients[i]
}

func (w *writers) closeIfIdle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy.Load() > 0 {
		w.idle.Reset(writersIdle)
	} else {
		w.disconnect()
	}
}

func (w *writers) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.disconnect()
}

// disconnect needs the mutex.
func (w *writers) disconnect() {
	for _, client := range w.clients {
		if client != nil {
			go client.Close() // it waits for any call that is stuck
		}
	}
	clear(w.clients[:])
}

// change is a call that spreads over the connections.
func (n *native) change(ctx context.Context, do func(*hdfs.Client) error) error {
	turn := int(n.writers.busy.Add(1)-1) % (len(n.writers.clients) + 1)
	defer n.writers.busy.Add(-1)
	return call(ctx, func() error {
		client := n.client
		if turn > 0 {
			client = cmp.Or(n.writers.get(turn-1), client)
		}
		if err := ctx.Err(); err != nil { // connecting may have taken long
			return err
		}
		return do(client)
	})
}

// seenFolder is a folder that was there and not erasure-coded. Uploads come in bursts to one folder,
// so that is trusted for folderTrust.
type seenFolder struct {
	name string
	at   time.Time
}

const folderTrust = 250 * time.Millisecond

func (n *native) upload(ctx context.Context, name string, content *io.SectionReader) error {
	folder := path.Dir(name)
	if seen := n.lastFolder.Load(); seen != nil && seen.name == folder && time.Since(seen.at) < folderTrust {
		if err := n.uploadReplicated(ctx, name, content); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	var parent fs.FileInfo
	err := call(ctx, func() (err error) {
		if parent, err = n.client.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			if err = n.client.MkdirAll(folder, limitsOf(ctx).folders.limit(n.folderMode)); err == nil {
				parent, err = n.client.Stat(folder)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if erasureCoded(parent) {
		return viaWeb(n.web.upload(ctx, name, content))
	}
	n.lastFolder.Store(&seenFolder{folder, time.Now()})
	return n.uploadReplicated(ctx, name, content)
}

func (n *native) uploadReplicated(ctx context.Context, name string, content *io.SectionReader) error {
	err := n.change(ctx, func(client *hdfs.Client) error { return n.write(ctx, client, name, rewound(content)) })
	// A NameNode offers a dead DataNode for ten minutes. Behind WebHDFS is a client that can avoid it.
	if hdfs.IsErrWritePipelineFailed(err) && n.web.upload(ctx, name, content) == nil {
		return nil
	}
	return err
}

func (n *native) write(ctx context.Context, client *hdfs.Client, name string, content io.Reader) error {
	create := func() (*hdfs.FileWriter, error) {
		return client.CreateFile(name, n.defaults.Replication, n.defaults.BlockSize, limitsOf(ctx).files.limit(n.fileMode))
	}
	w, err := create()
	if errors.Is(err, fs.ErrExist) {
		if info, err := client.Stat(name); err == nil && info.IsDir() {
			return errIsFolder
		}
		if err := client.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		w, err = create()
	}
	if err != nil {
		return err
	}
	if _, err = io.Copy(w, contextReader{ctx, content}); err == nil {
		err = w.Sync()
	}
	if err != nil {
		_ = w.Abandon() // the next try, or the caller, removes the file
		return err
	}
	// The DataNodes' word that they have the block is usually a moment behind ours.
	return retryAfter(ctx, 2*time.Millisecond, usualPatience, func() error {
		err := w.Close()
		if err != nil && !hdfs.IsErrReplicating(err) {
			return finalError{err}
		}
		return err
	})
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
