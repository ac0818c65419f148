package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"logmill/internal/dataset"
	"logmill/internal/finish"
	"logmill/internal/ledger"
	"logmill/internal/requests"
	"logmill/internal/task"
)

// editSources changes or drops the origins of the stored requests of some logs, or of all if logs is nil.
func (c *change) editSources(ctx context.Context, logs []uint64, edit sourceEdit) error {
	segments := slices.DeleteFunc(c.requests.Index.Segments(), func(info *requests.Info) bool {
		return logs != nil && !slices.ContainsFunc(logs, info.MayHold)
	})
	moved, err := editingSources.Run(ctx, c.env, edit, segments, task.Rows)
	for _, logs := range moved {
		maps.Copy(c.unsettled.Logs, logs)
	}
	for _, info := range segments {
		if !slices.Contains(c.requests.On(info.Day), info) {
			c.unsettled.Days = append(c.unsettled.Days, info.Day)
		}
	}
	return err
}

// renameSites gives logs the sites that they have been offered under.
func (c *change) renameSites(ctx context.Context, sites map[uint64]string) error {
	if len(sites) == 0 {
		return nil
	}
	for log := range sites {
		c.unsettled.Logs[log] = true
	}
	return c.editSources(ctx, slices.Collect(maps.Keys(sites)), sourceEdit{SiteOfLog: sites})
}

// renameSite gives the folder's site to the logs that had its former one.
func (c *change) renameSite(ctx context.Context, former string) error {
	c.newRules = true
	err := c.editSources(ctx, nil, sourceEdit{SiteOfSite: map[string]string{former: c.settings.Site}})
	if err != nil {
		return err
	}
	return c.ledger.Edit(ctx, func(entry *ledger.Entry) bool {
		if entry.Site == former {
			entry.Site = c.settings.Site
		}
		return true
	})
}

// rewind has the chosen logs read again when they are next offered, as far as their requests were kept. They get new IDs,
// so that overlap finds the rows that are still there. A log that may be dropped leaves the ledger if it can.
func (c *change) rewind(ctx context.Context, choose func(*ledger.Entry) (rewind, drop bool)) error {
	tails := map[uint64]uint64{}
	err := c.ledger.Edit(ctx, func(entry *ledger.Entry) bool {
		rewind, drop := choose(entry)
		if !rewind {
			return true
		}
		if drop && entry.Unkept.Whole == 0 && c.settings.Expired == 0 {
			for _, record := range entry.Provisional {
				c.touch(record.Aggregate, record.Group)
			}
			return false
		}
		former := entry.ID
		entry.Rewind()
		entry.SkipBefore = c.settings.Expired
		if entry.TailTime != 0 {
			tails[former] = entry.ID
		}
		return true
	})
	if err != nil || len(tails) == 0 {
		return err
	}
	return c.editSources(ctx, slices.Collect(maps.Keys(tails)), sourceEdit{LogOfTail: tails})
}

// findDeleted drops the published files that someone has deleted, so that they are written again. Requests cannot be.
func (c *change) findDeleted(ctx context.Context) (err error) {
	if c.deleted, err = c.tx.Base().Missing(ctx); err != nil {
		return err
	}
	for _, name := range c.deleted {
		if requests.IsSegment(name) {
			return c.tx.Base().Damaged(name, "it is missing")
		}
		c.tx.Remove(name)
	}
	c.remake(c.deleted)
	return nil
}

// remake has the units finished that write some files. The other stages write whatever else is missing.
func (c *change) remake(names []string) {
	for _, job := range c.allJobs() {
		for _, table := range job.Tables {
			prefix, _, _ := strings.Cut(dataset.PartName(table.Name(), "\x00"), "\x00")
			for _, name := range names {
				u := finish.Unit{Job: job}
				if part, ok := strings.CutPrefix(name, prefix); ok && u.Week.UnmarshalText(fmt.Appendf(nil, "%.10s", part)) == nil {
					c.units[u] = true
				}
			}
		}
	}
}
