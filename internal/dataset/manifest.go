package dataset

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"logmill/hdfsio"
)

// File is a manifest's record of one file.
type File struct {
	Run  string `json:"run"` // the run that wrote it, which names the folder that it was staged in
	Size int64  `json:"size"`
	Sum  uint64 `json:"xxh3,string"`
}

type manifest struct {
	Files map[string]File `json:"files"`
	// Readers says who may read the tables and the report.
	Readers hdfsio.Readers `json:"readers,omitempty"`
	// Removed lists the published files that this commit deletes.
	Removed []string `json:"removed,omitempty"`
}

// commit is the record whose creation puts a manifest in force.
type commit struct {
	Format   int  `json:"format"`
	Manifest File `json:"manifest"`
}

// lastNumber returns the highest commit number, or 0.
func lastNumber(ctx context.Context, store hdfsio.Store, dir folder) (int, error) {
	entries, err := listIfAny(ctx, store, dir.join(stateFolder, commitsFolder))
	last := 0
	for _, entry := range entries {
		if number, err := strconv.Atoi(hdfsio.Base(entry.Path)); err == nil {
			last = max(last, number)
		}
	}
	return last, err
}

func readCommit(ctx context.Context, store hdfsio.Store, dir folder, number int) (commit, error) {
	var record commit
	data, err := hdfsio.ReadFile(ctx, store, dir.commit(number))
	if err != nil {
		return record, dir.explain(err)
	}
	err = json.Unmarshal(data, &record)
	if record.Format > Format {
		return record, fmt.Errorf("%s has state format %d, and this logmill reads up to format %d: upgrade logmill",
			dir, record.Format, Format)
	}
	if err != nil || record.Format < 1 {
		return record, dir.damaged(dir.commit(number), "it is not a commit record")
	}
	return record, nil
}

// checkUnclaimed refuses a folder with no commit that holds more than a first run leaves when it dies.
func checkUnclaimed(ctx context.Context, store hdfsio.Store, dir folder) error {
	holdsOnly := func(path string, names ...string) error {
		entries, err := listIfAny(ctx, store, path)
		for _, entry := range entries {
			name := hdfsio.Base(entry.Path)
			if !strings.HasPrefix(name, ".DS_") && (!entry.Dir || !slices.Contains(names, name)) {
				return fmt.Errorf("%s is not a logmill output folder (there is %s): choose a new or empty folder", dir, entry.Path)
			}
		}
		return err
	}
	if err := holdsOnly(string(dir), stateFolder, "lost+found"); err != nil {
		return err
	}
	return holdsOnly(dir.join(stateFolder), commitsFolder, runsFolder, SpiderFolder)
}

// listIfAny lists a folder, taking a missing one as empty.
func listIfAny(ctx context.Context, store hdfsio.Store, path string) ([]hdfsio.Info, error) {
	entries, err := store.List(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
