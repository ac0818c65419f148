package jobs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"logmill/internal/mapreduce"
)

// Check refuses a program's jobs if one is ill-formed, or would overwrite another's state or tables. The other tables
// are those that no job makes. Names differ by more than letter case, as some file systems ignore that.
func Check(all []*Job, otherTables ...string) error {
	const builtIn = "logmill itself"
	names, tables := map[string]bool{Jobs.Name(): true}, map[string]string{Jobs.Name(): builtIn, Requests.Name: builtIn}
	for _, table := range otherTables {
		tables[table] = builtIn
	}
	var aggregates []mapreduce.AnyAggregate
	for _, job := range slices.Concat([]*Job{Calendar, Rejects.Job, Runs.Job}, all) {
		if err := job.check(); err != nil {
			return err
		}
		if names[strings.ToLower(job.Name)] {
			return fmt.Errorf("there is already a job named %q: give yours another name", job.Name)
		}
		names[strings.ToLower(job.Name)] = true
		for _, table := range job.Tables {
			name := strings.ToLower(table.Name())
			if maker, taken := tables[name]; taken {
				return fmt.Errorf("job %s: the table %q is already made by %s: give yours another name", job.Name, table.Name(), maker)
			}
			tables[name] = "the job " + job.Name
		}
		aggregates = append(aggregates, job.Aggregates...)
	}
	_, err := mapreduce.Shapes(aggregates)
	return err
}

// fileName matches the names that can stand in a path on any system.
var fileName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

func (j *Job) check() error {
	const rule = "give it a name of letters, digits and _.-"
	switch {
	case j == Requests || j.OfRuns:
		return nil
	case !fileName.MatchString(j.Name):
		return fmt.Errorf("job %q: %s", j.Name, rule)
	case len(j.Aggregates) == 0:
		return fmt.Errorf("job %s lists no Aggregates, so its tables would be empty: list each that it emits to", j.Name)
	case j.Finish == nil || !j.isBuiltIn() && j.Map == nil && j.MapFetches == nil && j.MapBurst == nil && j.MapDay == nil:
		return fmt.Errorf("job %s needs a Finish, and a Map, MapFetches, MapBurst or MapDay", j.Name)
	}
	for _, table := range j.Tables {
		if !fileName.MatchString(table.Name()) {
			return fmt.Errorf("job %s: table %q: %s", j.Name, table.Name(), rule)
		}
	}
	return nil
}
