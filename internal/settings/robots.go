package settings

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/robots"
	"logmill/jobs"
)

// RobotsFile is a version of a site's robots.txt.
type RobotsFile struct {
	Path string
	Site *string    // nil for the run's site
	From *jobs.Date // nil for the time of the run
}

// RobotsBySite returns the versions of each site's robots.txt, under the site's name of today.
func (s *Settings) RobotsBySite() map[string]robots.History {
	bySite := map[string]robots.History{}
	for _, name := range slices.Sorted(maps.Keys(s.Robots)) {
		if site := s.Aliases.Site(name); bySite[site] == nil || site == name {
			bySite[site] = s.Robots[name]
		}
	}
	return bySite
}

// addRobots reads versions of robots.txt. An undated one that a dated one follows is in force up to that date.
func (s *Settings) addRobots(ctx context.Context, store hdfsio.Store, files []RobotsFile, now time.Time, zone *time.Location) error {
	for i, file := range files {
		text, err := hdfsio.ReadFile(ctx, store, file.Path)
		if err != nil {
			return fmt.Errorf("--robots: %w", err)
		}
		site, version := s.robotsSite(file), robots.Version{From: now.Unix(), Text: text}
		switch {
		case file.From != nil:
			version.From, version.Dated = file.From.Start(zone), true
		case slices.ContainsFunc(files[i+1:], func(later RobotsFile) bool { return later.From != nil && s.robotsSite(later) == site }):
			version.From = 0
		}
		s.Robots[site] = s.Robots[site].Add(version)
	}
	return nil
}

// robotsSite returns the name under which the versions of a file's site are kept, however that was spelt before.
func (s *Settings) robotsSite(file RobotsFile) string {
	given := s.Site
	override(&given, file.Site)
	site := s.Aliases.Site(given)
	if s.Robots[site] != nil {
		return site
	}
	for _, name := range slices.Sorted(maps.Keys(s.Robots)) {
		if s.Aliases.Site(name) == site {
			return name
		}
	}
	return given
}

// moveRobotsDates keeps a version that starts with a day at the start of that day.
func (s *Settings) moveRobotsDates(from, to *time.Location) {
	for _, history := range s.Robots {
		for i, version := range history {
			if day := civil.DateOf(time.Unix(version.From, 0).In(from)); day.Start(from) == version.From {
				history[i].From = day.Start(to)
			}
		}
	}
}
