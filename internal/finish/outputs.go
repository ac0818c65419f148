package finish

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"logmill/internal/coverage"
	"logmill/internal/dataset"
	"logmill/internal/report"
	"logmill/internal/stats"
	"logmill/jobs"
)

// Outputs stages all that is made from the tables: coverage, statistics and the report. Every change to a table ends with it.
func Outputs(ctx context.Context, tx *dataset.Tx) error {
	var beside errgroup.Group
	hasLogs := len(tx.Snapshot().Parts(jobs.Weeks.Name())) > 0 // a folder may hold only the spider's tables
	if hasLogs {
		beside.Go(func() error { return stats.Stage(ctx, tx) }) // the report does not read these tables
	}
	err := coverage.Stage(ctx, tx)
	if err == nil && hasLogs {
		err = report.Stage(ctx, tx, report.Options{})
	}
	return cmp.Or(beside.Wait(), err)
}
