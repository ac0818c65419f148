package query

import (
	"context"
	"fmt"
	"time"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/settings"
	"logmill/internal/sites"
	"logmill/jobs"
)

// Folder is what an output folder's settings say about filters.
type Folder struct {
	Zone    *time.Location
	Aliases sites.Aliases

	wholeFrom map[string]*civil.Date // by job; nil for one that has seen every line
}

// ReadFolder reads a folder's settings.
func ReadFolder(ctx context.Context, snapshot *dataset.Snapshot) (*Folder, error) {
	s, err := settings.Load(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	zone, err := s.Location()
	return &Folder{zone, s.Aliases, s.Jobs}, err
}

// Resolve returns f as the folder understands it. Tables do this themselves; it is for callers of f's Match methods.
func (folder *Folder) Resolve(f Filter) Filter {
	f.aliases = folder.Aliases
	return f.In(folder.Zone)
}

func (t *Table) resolve(f Filter) (Filter, error) {
	if len(f.Times)+len(f.Sites) == 0 {
		return f, nil
	}
	folder, err := t.folder()
	if err != nil {
		return f, err
	}
	return folder.Resolve(f), nil
}

// Zone returns the folder's time zone, or UTC if its settings cannot be read.
func (t *Table) Zone() *time.Location {
	folder, err := t.folder()
	if err != nil {
		return time.UTC
	}
	return folder.Zone
}

// lateNote says from when a table is whole, if its job was added after the start of f's period.
func (t *Table) lateNote(f Filter) string {
	folder, err := t.folder()
	if err != nil {
		return ""
	}
	from := folder.wholeFrom[jobs.NameOfMaker(t.Name)]
	if from == nil || !folder.Resolve(f).Period.First.Before(from.Time()) {
		return ""
	}
	return fmt.Sprintf("The table %s is whole only from %s: its job was added later, and earlier requests are not kept.", t.Name, from)
}
