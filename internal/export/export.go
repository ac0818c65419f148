// Package export hands a folder's tables to other tools: as CSV, JSON lines, a workbook, PostgreSQL
// tables, or DDL over the Parquet files.
package export

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"logmill/internal/dataset"
	"logmill/internal/query"
)

const tablesAtOnce = 8

// Selection is the tables and rows to export.
type Selection struct {
	Tables []*query.Table
	Filter query.Filter
	// Notes tell the user where the filter could not be taken to the letter.
	Notes []string

	snapshot *dataset.Snapshot
	named    bool // the user chose the tables
}

// Written is what an export did with one table.
type Written struct {
	Table string
	Rows  int64
	// Where is the file or the sheets that hold the rows, or what changed in a database.
	Where string
}

// Select opens the named tables or, given none, all. A table that lacks a column which the filter needs
// is a [query.MisuseError] if it was named, and otherwise left out with a note.
func Select(ctx context.Context, snapshot *dataset.Snapshot, names []string, filter query.Filter) (*Selection, error) {
	s := &Selection{Filter: filter, snapshot: snapshot, named: len(names) > 0}
	if !s.named {
		names = snapshot.Tables()
	}
	tables, err := openTables(ctx, snapshot, names)
	if err != nil {
		return nil, err
	}
	var leftOut []string
	var lacking []string
	widened := map[string]query.Period{}
	for _, table := range tables {
		_, dropped := table.Applicable(filter)
		switch {
		case len(dropped) == 0:
			s.Tables = append(s.Tables, table)
			if note := table.UnkeptNote(filter); note != "" {
				s.Notes = append(s.Notes, note)
			}
			widened[table.WidenedTo(filter)] = table.Period(filter)
		case s.named:
			return nil, query.Misusef("%s cannot be filtered by %s: its columns are %s",
				table.Name, strings.Join(dropped, " or "), strings.Join(query.Names(table.Columns), ", "))
		default:
			leftOut, lacking = append(leftOut, table.Name), append(lacking, dropped...)
		}
	}
	if len(s.Tables) == 0 {
		return nil, query.Misusef("no table has the columns for all of these filters (%s); 'logmill extract' takes any of them together", filter)
	}
	if len(leftOut) > 0 {
		slices.Sort(lacking)
		s.Notes = append(s.Notes, fmt.Sprintf("Not exported, as they cannot be filtered by %s: %s.",
			strings.Join(slices.Compact(lacking), " or "), strings.Join(leftOut, ", ")))
	}
	if period, ok := widened["weeks"]; ok {
		s.Notes = append(s.Notes, fmt.Sprintf("Weekly tables hold whole weeks, so their period is %s.", period))
	}
	if period, ok := widened["days"]; ok {
		s.Notes = append(s.Notes, fmt.Sprintf("Daily tables hold whole days, so their period is %s.", period))
	}
	if _, ok := widened["hours"]; ok {
		s.Notes = append(s.Notes, "Hourly tables hold every hour that the period touches, whole.")
	}
	return s, nil
}

func openTables(ctx context.Context, snapshot *dataset.Snapshot, typed []string) ([]*query.Table, error) {
	var names []string
	for _, name := range typed {
		name = strings.TrimSpace(name)
		if lower := strings.ToLower(name); len(snapshot.Parts(name)) == 0 && slices.Contains(query.TableNames(snapshot), lower) {
			name = lower
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, query.Misusef("there is no table to export")
	}
	tables := make([]*query.Table, len(names))
	var opening errgroup.Group
	opening.SetLimit(tablesAtOnce)
	for i, name := range names {
		opening.Go(func() (err error) {
			tables[i], err = query.Open(ctx, snapshot, name)
			return err
		})
	}
	return tables, opening.Wait()
}
