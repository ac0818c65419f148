package hdfsio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	krb "github.com/jcmturner/gokrb5/v8/client"
)

// native is HDFS's own protocol. It hands erasure-coded files, which its library mangles, to WebHDFS.
type native struct {
	client               *hdfs.Client
	writers              writers
	web                  *webHDFS
	defaults             hdfs.ServerDefaults
	fileMode, folderMode fs.FileMode
	lastFolder           atomic.Pointer[seenFolder]
}

func connectNative(ctx context.Context, conf hadoopConf, addresses []string, kerberos *krb.Client, web *webHDFS) (protocol, error) {
	expanded := hadoopconf.HadoopConf{}
	for _, key := range []string{"dfs.client.use.datanode.hostname", "dfs.namenode.kerberos.principal", "dfs.data.transfer.protection", "dfs.encrypt.data.transfer"} {
		expanded[key] = conf.get(key)
	}
	options := hdfs.ClientOptionsFromConf(expanded)
	options.Addresses, options.User, options.KerberosClient = addresses, hadoopUser(), kerberos
	options.NamenodeDialFunc, options.DatanodeDialFunc = dialNameNode, dialDataNode
	if kerberos != nil && options.KerberosServicePrincipleName == "" {
		return nil, finalError{errors.New("the cluster needs Kerberos, and dfs.namenode.kerberos.principal is not set")}
	}
	n := &native{web: web, writers: writers{options: options}}
	n.fileMode, n.folderMode = conf.modes()
	return n, call(ctx, func() (err error) {
		n.client, n.defaults, err = newClient(options)
		return err
	})
}

func newClient(options hdfs.ClientOptions) (*hdfs.Client, hdfs.ServerDefaults, error) {
	client, err := hdfs.NewClient(options)
	if err != nil {
		if strings.Contains(err.Error(), errWebPort.Error()) { // the library keeps only the text
			err = errWebPort
		}
		return nil, hdfs.ServerDefaults{}, err
	}
	// The client caches these without a lock, so fetch them before it is shared.
	defaults, err := client.ServerDefaults()
	if err != nil {
		client.Close()
		return nil, defaults, err
	}
	return client, defaults, nil
}

// call runs a library call under ctx, and gives a server's refusal its message.
func call(ctx context.Context, do func() error) error {
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, do() })
	if refusal := hdfs.Error(nil); errors.As(err, &refusal) {
		return newJavaError(refusal.Exception(), strings.TrimPrefix(refusal.Message(), refusal.Exception()+": "))
	}
	return err
}

func nativeStatus(name string, info fs.FileInfo) status {
	return status{fileInfo(name, info), info.Sys().(*hdfs.FileStatus).GetFileId(), info.Mode().Perm()}
}

func erasureCoded(info fs.FileInfo) bool { return info.Sys().(*hdfs.FileStatus).GetEcPolicy() != nil }

func (n *native) stat(ctx context.Context, name string) (status, error) {
	var info fs.FileInfo
	if err := call(ctx, func() (err error) { info, err = n.client.Stat(name); return err }); err != nil {
		return status{}, err
	}
	return nativeStatus(name, info), nil
}

func (n *native) readDir(ctx context.Context, name string) ([]Info, error) {
	var children []fs.FileInfo
	if err := call(ctx, func() (err error) { children, err = n.client.ReadDir(name); return err }); err != nil {
		return nil, err
	}
	entries := make([]Info, len(children))
	for i, child := range children {
		entries[i] = fileInfo(path.Join(name, child.Name()), child)
	}
	return entries, nil
}

// locate opens a file and fetches where its blocks are, without connecting to any.
func (n *native) locate(ctx context.Context, name string) (*hdfs.FileReader, error) {
	var reader *hdfs.FileReader
	err := call(ctx, func() (err error) {
		if reader, err = n.client.Open(name); err != nil {
			return err
		}
		if info := reader.Stat(); info.IsDir() {
			return errIsFolder
		} else if info.Size() > 0 && !erasureCoded(info) {
			_, err = reader.Read(nil)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return reader, nil
}

func (n *native) open(ctx context.Context, name string) (Info, connector, error) {
	located, err := n.locate(ctx, name)
	if err != nil {
		return Info{}, nil, err
	}
	if erasureCoded(located.Stat()) {
		info, connect, err := n.web.open(ctx, name)
		return info, connect, viaWeb(err)
	}
	f := &nativeFile{native: n, status: nativeStatus(name, located.Stat())}
	f.keep(located)
	return f.status.Info, f.connect, nil
}

func viaWeb(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("erasure-coded, so reached by WebHDFS: %w", err)
}

// nativeFile opens the file once, and gives each stream a copy of that reader, which itself is never read. That saves two NameNode calls a stream, and
// never seeks a connected reader, which the library can leave in the wrong block.
type nativeFile struct {
	native *native
	status status

	mu      sync.Mutex
	located *hdfs.FileReader // nil once its block locations may be stale
}

func (f *nativeFile) keep(located *hdfs.FileReader) {
	if located != nil && located.Stat().Sys().(*hdfs.FileStatus).GetFileEncryptionInfo() != nil {
		return // copies would share one cipher
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.located = located
}

func (f *nativeFile) connect(ctx context.Context, offset, _ int64) (io.ReadCloser, error) {
	f.mu.Lock()
	located := f.located
	f.mu.Unlock()
	if located == nil {
		var err error
		if located, err = f.native.locate(ctx, f.status.Path); err != nil {
			return nil, err
		}
		if now := nativeStatus("", located.Stat()); now.id != f.status.id || now.Size < f.status.Size {
			return nil, errReplaced
		}
		f.keep(located)
	}
	s := &nativeStream{ctx: ctx, file: f, reader: *located}
	_, err := s.reader.Seek(offset, io.SeekStart)
	return s, err
}

// nativeStream reads into a buffer of its own, as a read may outlive a call that ctx has ended.
type nativeStream struct {
	ctx    context.Context
	file   *nativeFile
	busy   sync.Mutex
	reader hdfs.FileReader
}

var streamBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func (s *nativeStream) Read(p []byte) (int, error) {
	buffer := streamBuffers.Get().(*[256 << 10]byte)
	part := buffer[:min(len(p), len(buffer))]
	err := call(s.ctx, func() error {
		s.busy.Lock()
		defer s.busy.Unlock()
		_, err := io.ReadFull(&s.reader, part)
		return err
	})
	if err != nil {
		s.file.keep(nil)
		return 0, err
	}
	defer streamBuffers.Put(buffer)
	return copy(p, part), nil
}

func (s *nativeStream) Close() error {
	go func() {
		s.busy.Lock()
		defer s.busy.Unlock()
		s.reader.Close()
	}()
	return nil
}

func (n *native) mkdirs(ctx context.Context, name string) error {
	return call(ctx, func() error { return n.client.MkdirAll(name, limitsOf(ctx).folders.limit(n.folderMode)) })
}

func (n *native) move(ctx context.Context, from, to string) error {
	return n.change(ctx, func(client *hdfs.Client) error { return client.Rename(from, to) })
}

func (n *native) removeAll(ctx context.Context, name string) error {
	return call(ctx, func() error { return n.client.RemoveAll(name) })
}

func (n *native) close() {
	go n.client.Close() // it waits for any call that is stuck
	go n.writers.close()
	n.web.close()
}
