package hdfsio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
)

// protocol is one way to talk to HDFS. Each call is a single try.
type protocol interface {
	stat(ctx context.Context, name string) (status, error)
	readDir(ctx context.Context, name string) ([]Info, error)
	open(ctx context.Context, name string) (Info, connector, error)
	// upload replaces any file, and makes its parents.
	upload(ctx context.Context, name string, content *io.SectionReader) error
	mkdirs(ctx context.Context, name string) error
	// move replaces a file or an empty folder.
	move(ctx context.Context, from, to string) error
	chmod(ctx context.Context, name string, mode fs.FileMode) error
	removeAll(ctx context.Context, name string) error
	close()
}

type status struct {
	Info
	id   uint64 // the inode, which a rename keeps
	mode fs.FileMode
}

// hdfsBackend is HDFS by either protocol.
type hdfsBackend struct {
	protocol  protocol
	cluster   string
	nameNodes int
}

// connectHDFS serves hdfs, webhdfs and swebhdfs URLs.
func connectHDFS(ctx context.Context, scheme, authority string) (backend, error) {
	conf, err := loadHadoopConf()
	if err != nil {
		return nil, err
	}
	// The authority of a WebHDFS URL is the web server itself, unless it stands for NameNodes.
	direct := scheme != "hdfs" && authority != "" && conf.nameNodeKeys(authority) == nil
	if authority == "" {
		if authority, err = conf.defaultAuthority(); err != nil {
			return nil, err
		}
	}
	webScheme := map[string]string{"hdfs": conf.webScheme(), "webhdfs": "http", "swebhdfs": "https"}[scheme]
	hosts := []string{withPort(authority, defaultWebPort(webScheme))}
	if !direct {
		if hosts, err = conf.webAddresses(authority, webScheme); err != nil {
			return nil, err
		}
	}
	rpc, err := conf.rpcAddresses(authority)
	if err != nil {
		return nil, err
	}
	token, err := delegationToken(slices.Concat([]string{authority}, rpc, hosts))
	if err != nil {
		return nil, err
	}
	var kerberos *krb.Client
	if token == "" && conf.kerberised() {
		if kerberos, err = await(ctx, kerberosLogin); err != nil {
			return nil, err
		}
	}

	b := &hdfsBackend{cluster: fmt.Sprint(rpc), nameNodes: len(hosts)}
	web := newWebHDFS(conf, webScheme, hosts, token, kerberos)
	b.protocol = web
	if scheme != "hdfs" {
		return b, nil
	}
	if webScheme == "http" && conf.wantsPrivacy() {
		web.refusal = errors.New("this needs WebHDFS, which the cluster serves unencrypted although it encrypts its own transfers: enable HTTPS in dfs.http.policy, or use a webhdfs:// URL")
	}
	if token != "" { // the native client cannot log in with one
		return b, nil
	}
	return b, b.retry(ctx, func() (err error) {
		b.protocol, err = connectNative(ctx, conf, rpc, kerberos, web)
		return err
	})
}

func (b *hdfsBackend) patience() time.Duration {
	if b.nameNodes > 1 {
		return failoverPatience
	}
	return usualPatience
}

func (b *hdfsBackend) identity() string { return b.cluster }
func (b *hdfsBackend) close()           { b.protocol.close() }

func (b *hdfsBackend) retry(ctx context.Context, do func() error) error {
	return retry(ctx, b.patience(), do)
}

func (b *hdfsBackend) stat(ctx context.Context, name string) (s status, err error) {
	err = b.retry(ctx, func() (err error) {
		s, err = b.protocol.stat(ctx, name)
		return err
	})
	return s, err
}

func (b *hdfsBackend) list(ctx context.Context, name string) (entries []Info, _ error) {
	s, err := b.stat(ctx, name)
	if err != nil || !s.Dir {
		return []Info{s.Info}, err
	}
	err = b.retry(ctx, func() (err error) {
		entries, err = b.protocol.readDir(ctx, name)
		return err
	})
	return entries, err
}

func (b *hdfsBackend) open(ctx context.Context, name string) (info Info, connect connector, err error) {
	err = b.retry(ctx, func() (err error) {
		info, connect, err = b.protocol.open(ctx, name)
		return err
	})
	return info, connect, err
}

func (b *hdfsBackend) upload(ctx context.Context, name string, content *io.SectionReader) error {
	return b.retry(ctx, func() error { return b.protocol.upload(ctx, name, content) })
}

func (b *hdfsBackend) replace(ctx context.Context, name string, content *io.SectionReader) error {
	temp := path.Join(path.Dir(name), tempBase())
	err := b.upload(ctx, temp, content)
	if err == nil {
		err = b.rename(ctx, temp, name)
	}
	if err != nil {
		discard(ctx, temp, b.remove)
	}
	return err
}

func (b *hdfsBackend) rename(ctx context.Context, from, to string) error {
	source, err := b.stat(ctx, from)
	if err != nil {
		return err
	}
	if b.protocol.move(ctx, from, to) == nil { // mostly the target's folder is there
		return nil
	}
	return b.retry(ctx, func() error {
		if target, err := b.protocol.stat(ctx, to); err == nil && target.id == source.id && source.id != 0 {
			return nil // an earlier try took effect; a gateway may give no IDs
		}
		if err := b.protocol.mkdirs(ctx, path.Dir(to)); err != nil {
			return err
		}
		err := b.protocol.move(ctx, from, to)
		if refusal, ok := errors.AsType[*javaError](err); ok && refusal.class == "IOException" {
			return finalError{err} // a folder is in the way
		}
		return err
	})
}

func (b *hdfsBackend) claim(ctx context.Context, name string, data []byte) error {
	folder := path.Dir(name)
	taken := func() bool {
		_, err := b.stat(ctx, folder)
		return err == nil
	}
	if _, err := b.stat(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fs.ErrExist)
	}
	temp := path.Join(path.Dir(folder), tempBase())
	err := b.upload(ctx, path.Join(temp, path.Base(name)), sectionOf(data))
	if err == nil {
		if err = b.rename(ctx, temp, folder); err == nil {
			return nil
		}
	}
	discard(ctx, temp, b.remove)
	if _, refused := errors.AsType[*javaError](err); refused && taken() {
		return fs.ErrExist
	}
	return err
}

func (b *hdfsBackend) remove(ctx context.Context, name string) error {
	return b.retry(ctx, func() error { return b.protocol.removeAll(ctx, name) })
}
