package hadoop

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"logmill/hdfsio"
	"logmill/internal/mapreduce"
)

// binaryFile lies in a session's folder. Hadoop puts it and the job's briefFile in each task's working folder.
const binaryFile = "logmill-task"

// The contents of a job's staging folder.
const (
	briefFile    = "logmill-brief"
	manifestFile = "manifest" // the job's input: a task's number on each line, or a folder of such files
	inputFolder  = "input"
	filesFolder  = "files"
	notesFolder  = "notes"

	soleFragmentFile = "fragment"
)

const (
	copiesAtOnce   = 8
	cleanupTimeout = time.Minute
)

// session is a private folder for jobs that run one after another. It holds the binary, which is thus uploaded once
// and fetched once by each node, and a staging folder for each job. The first job makes it.
type session struct {
	// lent, if not nil, is used in place of a store of the session's own.
	lent      *hdfsio.Stores
	root      *staging
	jobs      int
	hasBinary bool
}

// newStaging names a folder for the next job.
func (s *session) newStaging(ctx context.Context, r Runner, site settings) (*staging, error) {
	if s.root == nil {
		root := &staging{store: cmp.Or(s.lent, hdfsio.New()), runner: r}
		if err := root.create(ctx, site); err != nil {
			s.release(root.store)
			return nil, err
		}
		s.root = root
	}
	s.jobs++
	stage := *s.root
	stage.folder = s.root.path(fmt.Sprint("job-", s.jobs))
	return &stage, nil
}

func (s *session) binary() string { return s.root.path(binaryFile) }

func (s *session) end() {
	if s.root != nil {
		s.root.discard(s.root.folder)
		s.release(s.root.store)
	}
}

func (s *session) release(store *hdfsio.Stores) {
	if store != s.lent {
		store.Close()
	}
}

// staging is a folder on HDFS that only this user can enter.
type staging struct {
	store  *hdfsio.Stores
	folder string
	// clientFolder is where Hadoop's client stages this user's jobs.
	clientFolder string
	runner       Runner
}

func (s *staging) create(ctx context.Context, site settings) error {
	parent := s.runner.Staging
	// Whoever may submit a job may write under their own name here.
	shared := cmp.Or(site.get("yarn.app.mapreduce.am.staging-dir"), "/tmp/hadoop-yarn/staging")
	if hdfsio.IsLocal(shared) {
		shared = "hdfs://" + shared
	}
	user, err := s.store.HDFSUser(ctx, cmp.Or(parent, shared))
	if err != nil {
		return err
	}
	s.clientFolder = hdfsio.Join(shared, user, ".staging")
	s.folder = hdfsio.Join(cmp.Or(parent, hdfsio.Join(shared, user)), "logmill-"+rand.Text())
	if !plainWord(s.folder) {
		return fmt.Errorf("%s: Hadoop cannot take a path with spaces, commas or glob characters", s.folder)
	}
	if err = s.store.MakePrivate(ctx, s.folder); err != nil && ctx.Err() != nil {
		s.discard(s.folder) // the call may have taken effect
	}
	return err
}

func (s *staging) path(elem ...string) string { return hdfsio.Join(s.folder, elem...) }

// discard removes a folder even after the run was cancelled.
func (s *staging) discard(folder string) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := s.store.Remove(ctx, folder); err != nil {
		s.runner.warnf("A staging folder is left behind: %v.", err)
	}
}

// copyInputs copies the files that workers cannot reach, and returns the splits as workers must see them.
// It sets aside the splits of files that do not open.
func (s *staging) copyInputs(ctx context.Context, all []mapreduce.Split, needsCopy func(string) bool) (splits, unreadable []mapreduce.Split, err error) {
	copies := map[string]string{}
	for _, split := range all {
		if needsCopy(split.Path) && copies[split.Path] == "" {
			copies[split.Path] = s.path(inputFolder, strconv.Itoa(len(copies)))
		}
	}
	if len(copies) > 0 {
		s.runner.notef("Copying %s to HDFS for the workers.", english.Plural(len(copies), "file", ""))
	}
	var unopened sync.Map
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiesAtOnce)
	for from, to := range copies {
		group.Go(func() error {
			err := s.store.Put(ctx, []hdfsio.Copy{{From: hdfsio.Input{Info: hdfsio.Info{Path: from}}, To: to}}, nil, nil)
			if err != nil && ctx.Err() == nil && tryOpen(ctx, s.store, from) != nil {
				unopened.Store(from, true)
				err = nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	for _, split := range all {
		if _, failed := unopened.Load(split.Path); failed {
			unreadable = append(unreadable, split)
			continue
		}
		split.Path = cmp.Or(copies[split.Path], split.Path)
		splits = append(splits, split)
	}
	return splits, unreadable, nil
}

func tryOpen(ctx context.Context, store hdfsio.Store, path string) error {
	file, err := store.Open(ctx, path)
	if err != nil {
		return err
	}
	return file.Close()
}
