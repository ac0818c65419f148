package hadoop

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

// ship uploads all that tasks need.
func (j *job) ship(ctx context.Context) error {
	b := brief{
		Version: protocolVersion, Spec: j.Spec, Aggregates: aggregateNames(j.Aggregates), Tasks: j.tasks, Reducers: j.reducers,
		Owners: j.owners, SoleFragment: j.soleFragment, Notes: j.stage.path(notesFolder), Files: j.stage.path(filesFolder), S3: s3Settings(),
		Limits: mapreduce.Limits{Workers: j.size.workers, Memory: j.size.memory, SplitSize: j.Limits.SplitSize},
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(b); err != nil {
		return err
	}
	store := j.stage.store
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return j.shipBinary(ctx) })
	group.Go(func() error { return hdfsio.WriteFile(ctx, store, j.stage.path(briefFile), encoded.Bytes()) })
	group.Go(func() error { return j.writeManifest(ctx) })
	group.Go(func() error { return store.MakePrivate(ctx, b.Notes) })
	return group.Wait()
}

// shipBinary uploads the binary, unless an earlier job of the session has.
func (j *job) shipBinary(ctx context.Context) error {
	if j.session.hasBinary {
		return nil
	}
	file, err := os.Open(j.Binary)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	err = j.stage.store.Upload(ctx, j.session.binary(), io.NewSectionReader(file, 0, runningSize(file, info.Size())))
	j.session.hasBinary = err == nil
	return err
}

// runningSize returns how much of a program's file is needed to run it. A Go program ends in symbols and debugging
// data, which are over a quarter of it.
func runningSize(file io.ReaderAt, size int64) int64 {
	program, err := elf.NewFile(file)
	if err != nil || program.Section(".symtab") == nil {
		return size
	}
	var end int64
	for _, segment := range program.Progs {
		end = max(end, int64(segment.Off+segment.Filesz))
	}
	return min(end, size)
}

// writeManifest writes the job's input, from which each map task gets a line that holds its number.
func (j *job) writeManifest(ctx context.Context) error {
	if j.placement != nil {
		return j.placeManifests(ctx)
	}
	var manifest []byte
	for task := range j.tasks {
		manifest = fmt.Appendln(manifest, task)
	}
	return hdfsio.WriteFile(ctx, j.stage.store, j.stage.path(manifestFile), manifest)
}

func aggregateNames(aggregates []mapreduce.AnyAggregate) (names []string) {
	for _, aggregate := range aggregates {
		names = append(names, aggregate.Untyped().Name())
	}
	slices.Sort(names)
	return names
}

// s3Settings returns the variables that say which S3 server is meant. Credentials stay on this machine.
func s3Settings() map[string]string {
	set := map[string]string{}
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_EC2_METADATA_DISABLED", "AWS_REQUEST_PAYER"} {
		if value := os.Getenv(name); value != "" && !strings.Contains(value, "@") {
			set[name] = value
		}
	}
	return set
}

func workerBinary(named string) (string, error) {
	if named == "" && runtime.GOOS != "linux" {
		return "", errors.New("this program is built for " + runtime.GOOS + ": name a worker binary that is built for the cluster's nodes")
	}
	if named == "" {
		return os.Executable()
	}
	if info, err := os.Stat(named); err != nil {
		return "", fmt.Errorf("worker binary: %w", err)
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("worker binary: %s is not a file", named)
	}
	return named, nil
}
