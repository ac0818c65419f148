package pipeline

import (
	"context"
	"slices"

	"logmill/internal/dataset"
	"logmill/internal/requests"
	"logmill/internal/task"
	"logmill/jobs"
)

// rewriting writes each group of segments again, in as few as will hold it.
var rewriting = task.NewStep("rewrite segments", func(ctx context.Context, env *task.Env, _ task.None, groups [][]*requests.Info) (task.None, error) {
	return task.None{}, requests.Each(ctx, env.Limits.Workers, groups, func(ctx context.Context, r *requests.Reader, group []*requests.Info) error {
		return env.Requests.Rewrite(ctx, r, group, requests.CopyAll)
	})
})

func (c *change) rewrite(ctx context.Context, groups [][]*requests.Info) error {
	groups = slices.DeleteFunc(groups, func(group []*requests.Info) bool { return len(group) == 0 })
	_, err := rewriting.Run(ctx, c.env, task.None{}, groups, func(group []*requests.Info) (rows int64) {
		for _, info := range group {
			rows += task.Rows(info)
		}
		return rows
	})
	return err
}

// joinSmall joins the small segments of each day that has several.
func (c *change) joinSmall(ctx context.Context, days []jobs.Date) error {
	var groups [][]*requests.Info
	for _, day := range days {
		groups = append(groups, c.requests.Joinable(day))
	}
	return c.rewrite(ctx, groups)
}

// recut cuts the segments by the days of the folder's zone, if they were cut by another's.
func (c *change) recut(ctx context.Context) error { return c.rewrite(ctx, c.requests.TakeZone()) }

// sourceEdit is a change to the origins of stored requests. Each part applies only if it is set.
type sourceEdit struct {
	DropRun  int
	DropLogs map[uint64]bool
	// SiteOfLog and SiteOfSite give an origin a new site.
	SiteOfLog  map[uint64]string
	SiteOfSite map[string]string
	// LogOfTail gives an unterminated last line its log's new ID, so that it still goes when the log is read again.
	LogOfTail map[uint64]uint64
}

func (e sourceEdit) drops(o *requests.Origin) bool {
	return e.DropRun != 0 && o.Run == e.DropRun || e.DropLogs[o.Log]
}

// editingSources returns the logs that have moved to another site.
var editingSources = task.NewStep("edit the requests' sources", func(ctx context.Context, env *task.Env, e sourceEdit, segments []*requests.Info) (map[uint64]bool, error) {
	moved := map[uint64]bool{}
	err := env.Requests.EditSources(ctx, segments, func(o *requests.Origin) bool {
		if site, ok := e.SiteOfLog[o.Log]; ok {
			o.Site, moved[o.Log] = site, true
		} else if site, ok := e.SiteOfSite[o.Site]; ok {
			o.Site, moved[o.Log] = site, true
		}
		if id, ok := e.LogOfTail[o.Log]; ok && o.Tail {
			o.Log = id
		}
		return !e.drops(o)
	})
	return moved, err
})

// sourceRows is a source of a segment, and its number of rows there.
type sourceRows struct {
	Day    jobs.Date
	Source requests.Source
	Rows   int64
}

var listingSources = task.NewStep("list the requests' sources", func(ctx context.Context, env *task.Env, _ task.None, segments []*requests.Info) (all []sourceRows, _ error) {
	var r requests.Reader
	for _, info := range segments {
		if err := r.Read(ctx, env.Tx.Base(), info, requests.Visitors|requests.Sources); err != nil {
			return nil, err
		}
		first := len(all)
		for _, source := range r.Sources {
			all = append(all, sourceRows{Day: info.Day, Source: slices.Clone(source)})
		}
		for _, v := range r.Visitors {
			all[first+int(v.Source)].Rows += int64(v.End - v.Start)
		}
	}
	return all, nil
})

var checkingFiles = task.NewStep("check the files", func(ctx context.Context, env *task.Env, _ task.None, names []string) ([]string, error) {
	return env.Tx.Base().Unsound(ctx, names)
})

// findUnsound reads every file of a folder against its checksum.
func (c *change) findUnsound(ctx context.Context, tx *dataset.Tx) ([]string, error) {
	const bytesPerRequest = 256 // checking them takes as long as a step takes for a request
	c.env.Tx = tx
	base := tx.Base()
	unsound, err := checkingFiles.Run(ctx, c.env, task.None{}, base.Names(""), func(name string) int64 { return 1 + base.Files[name].Size/bytesPerRequest })
	return slices.Concat(unsound...), err
}
