package hdfsio

// This file is what a program needs to submit a job to the cluster, beyond reading and writing files.

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
)

// HadoopSettings returns a look-up in this machine's core, HDFS, YARN and MapReduce site files.
// It gives "" for a setting that none of them holds.
func HadoopSettings() (func(key string) string, error) {
	conf, err := loadHadoopConf("yarn-site.xml", "mapred-site.xml")
	return conf.get, err
}

func (s *Stores) routeHDFS(ctx context.Context, path string) (*hdfsBackend, error) {
	if l, _ := splitURL(path); l.protocol() != "hdfs" {
		return nil, pathError("reach", path, errors.New("not an hdfs:// URL"))
	}
	store, err := s.route(ctx, path)
	if err != nil {
		return nil, err
	}
	return store.(remote).backend.(*hdfsBackend), nil
}

// HDFSUser returns the name under which the cluster of an hdfs:// URL knows us.
func (s *Stores) HDFSUser(ctx context.Context, path string) (string, error) {
	b, err := s.routeHDFS(ctx, path)
	if err != nil {
		return "", err
	}
	if n, ok := b.protocol.(*native); ok {
		return n.client.User(), nil
	}
	return hadoopUser(), nil
}

// Upload writes an hdfs:// file in place. Unlike [Stores.Create], it needs no temporary copy of the content.
func (s *Stores) Upload(ctx context.Context, path string, content *io.SectionReader) error {
	b, err := s.routeHDFS(ctx, path)
	if err != nil {
		return err
	}
	return pathError("write", path, b.upload(ctx, nameOf(path), content))
}

// MakePrivate makes an hdfs:// folder, and any missing parents, that only its owner can enter.
func (s *Stores) MakePrivate(ctx context.Context, path string) error {
	b, err := s.routeHDFS(ctx, path)
	if err != nil {
		return err
	}
	return pathError("make", path, b.retry(ctx, func() error {
		if n, ok := b.protocol.(*native); ok {
			return call(ctx, func() error { return n.client.MkdirAll(nameOf(path), 0o700) })
		}
		return b.protocol.(*webHDFS).ask(ctx, http.MethodPut, nameOf(path), url.Values{"op": {"MKDIRS"}, "permission": {"700"}}, nil)
	}))
}
