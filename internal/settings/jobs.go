package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"logmill/internal/civil"
	"logmill/jobs"
)

// KeepsRequests reports whether the folder stores the requests that it counts.
func (s *Settings) KeepsRequests() bool { return s.has(jobs.Requests) }

func (s *Settings) has(job *jobs.Job) bool {
	_, has := s.Jobs[job.Name]
	return has
}

// AddJobs adds the chosen jobs, and returns those that are new to a folder that has lines. With none chosen, a new folder
// gets all that are available, and one of format 1 starts to keep its requests.
func (s *Settings) AddJobs(chosen []string, available []*jobs.Job) (added []string, err error) {
	var names []string
	for _, job := range available {
		names = append(names, job.Name)
	}
	switch {
	case chosen != nil:
	case len(s.Jobs) == 0:
		chosen = names
	case s.Version == 0:
		chosen = s.jobsOfUpgrade()
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return nil, Usagef("--jobs: there is no job %q; the jobs are %s", name, strings.Join(names, ", "))
		}
		if _, has := s.Jobs[name]; !has {
			s.Jobs[name] = s.WholeFrom()
			if s.Newest != 0 {
				added = append(added, name)
			}
		}
	}
	if len(s.Jobs) == 0 {
		return nil, Usagef("--jobs: give at least one of %s", strings.Join(names, ", "))
	}
	for _, job := range available {
		if job.NeedsRequests && s.has(job) && !s.KeepsRequests() {
			return nil, Usagef("--jobs: the job %s needs the job %s too, as it looks at each visitor's whole day", job.Name, jobs.Requests.Name)
		}
	}
	return added, nil
}

// jobsOfUpgrade are all the default jobs, for a folder that has all that format 1 had.
func (s *Settings) jobsOfUpgrade() (names []string) {
	for _, job := range jobs.Default() {
		if job != jobs.Requests && !job.NeedsRequests && !s.has(job) {
			return []string{jobs.Requests.Name}
		}
		names = append(names, job.Name)
	}
	return names
}

// WholeFrom returns the day from which all requests are kept, or nil if all ever counted are.
func (s *Settings) WholeFrom() *jobs.Date {
	zone, err := s.Location()
	if s.Unkept == 0 || err != nil {
		return nil
	}
	return new(civil.DateOf(time.Unix(s.Unkept, 0).In(zone)) + 1)
}

// SelectJobs returns the folder's jobs that see requests, in the order of those available, and last the calendar.
func (s *Settings) SelectJobs(available []*jobs.Job) ([]*jobs.Job, error) {
	missing := maps.Clone(s.Jobs)
	selected := slices.DeleteFunc(slices.Clone(available), func(job *jobs.Job) bool {
		delete(missing, job.Name)
		return !s.has(job) || job == jobs.Requests
	})
	for name := range missing {
		return nil, fmt.Errorf("the output folder has the job %q, which this program lacks: use the program that added it", name)
	}
	return append(selected, jobs.Calendar), nil
}
