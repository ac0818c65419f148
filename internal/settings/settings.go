// Package settings is what a user chooses for an output folder, and the folder keeps.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"logmill/accesslog"
	"logmill/hdfsio"
	"logmill/internal/civil"
	"logmill/internal/client"
	"logmill/internal/crawler"
	"logmill/internal/dataset"
	"logmill/internal/intake"
	"logmill/internal/judge"
	"logmill/internal/networks"
	"logmill/internal/robots"
	"logmill/internal/sites"
	"logmill/jobs"
)

const (
	// DefaultVisitGap is the pause that ends a visit.
	DefaultVisitGap = 30 * time.Minute
	// MaxVisitGap is the longest that may be chosen.
	MaxVisitGap = 24 * time.Hour
)

// Choices are the settings that a user gives. What is nil comes from the output folder, or else is the default.
type Choices struct {
	// Anonymize cannot change once a folder has lines in it, nor can the other two once it has some whose requests are not kept.
	Zone      *string
	VisitGap  *time.Duration
	Anonymize *bool

	Jobs           []string // a folder keeps the jobs that it has
	Site           *string
	Sites          []intake.SiteRule
	Format         *string
	LogZone        *string
	Exclude        []string
	TrustedProxies []string
	Catalogue      *string  // a file, or "" for none
	Ranges         *string  // a folder, or "" for the one that `crawlers update` fills
	Networks       []string // MMDB files, or "" for none
	VerifyDNS      *bool
	KeepWeeks      *int
	KeepRequests   *int
	Readers        *string  // owner, group or all, or "" for those of the logs
	Aliases        []string // each HOST=SITE
	Robots         []RobotsFile
}

// Settings are the choices in force, as an output folder keeps them.
type Settings struct {
	// Version is the format of the folder's state. It is 0 for a folder of format 1 that has not been upgraded.
	Version int `json:"format_version"`

	Zone      string `json:"zone"`
	VisitGap  int64  `json:"visit_gap_seconds"`
	Anonymize bool   `json:"anonymize"`

	// Jobs gives for each job the day from which it is whole, or nil if it has seen every line.
	Jobs           map[string]*jobs.Date     `json:"jobs"`
	Site           string                    `json:"site,omitempty"`
	Sites          []intake.SiteRule         `json:"sites,omitempty"`
	Format         string                    `json:"format,omitempty"`
	LogZone        string                    `json:"log_zone,omitempty"`
	Exclude        []string                  `json:"exclude,omitempty"`
	TrustedProxies []string                  `json:"trusted_proxies,omitempty"`
	Catalogue      []byte                    `json:"catalogue,omitempty"`
	Ranges         string                    `json:"ranges,omitempty"`
	Networks       []string                  `json:"networks,omitempty"`
	VerifyDNS      bool                      `json:"verify_dns,omitempty"`
	KeepWeeks      int                       `json:"keep_weeks,omitempty"`
	KeepRequests   int                       `json:"keep_requests,omitempty"`
	Readers        *hdfsio.Readers           `json:"readers,omitempty"`
	Aliases        sites.Aliases             `json:"aliases,omitempty"`
	Robots         map[string]robots.History `json:"robots,omitempty"`

	// Horizon is the first week that is kept. It only advances.
	Horizon *jobs.Date `json:"horizon,omitempty"`
	// Newest is the Unix time of the latest request counted.
	Newest int64 `json:"newest,omitempty"`
	// Unkept is the Unix time of the latest request that counts but is not kept, or 0 if all are kept.
	Unkept int64 `json:"unkept,omitempty"`
	// Expired is the Unix time before which --keep-requests has let requests go.
	Expired int64 `json:"expired,omitempty"`
	// ErasedClients is set once a client has been forgotten. A rejected line could name it again, so none is kept.
	ErasedClients bool   `json:"erased_clients,omitempty"`
	Erased        Erased `json:"erased,omitzero"`
}

// UsageError is a setting that is wrong, or that the output folder cannot take.
type UsageError struct{ error }

// Usagef returns a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// Default returns the settings of a new folder, which has no jobs yet.
func Default() *Settings {
	return &Settings{Version: dataset.Format, Zone: "UTC", VisitGap: int64(DefaultVisitGap.Seconds()),
		Jobs: map[string]*jobs.Date{}, Robots: map[string]robots.History{}}
}

func override[T any](setting, choice *T) {
	if choice != nil {
		*setting = *choice
	}
}

func overrideList[T any](setting *[]T, choice []T) {
	if choice != nil {
		*setting = choice
	}
}

// Apply takes on the choices, apart from the jobs, reading the files that they name.
func (s *Settings) Apply(ctx context.Context, store hdfsio.Store, c Choices, now time.Time) error {
	before := *s
	override(&s.Zone, c.Zone)
	override(&s.Anonymize, c.Anonymize)
	if gap := c.VisitGap; gap != nil {
		if *gap < time.Second || *gap > MaxVisitGap || *gap%time.Second != 0 {
			return Usagef("--visit-gap %s: give whole seconds from 1s to %s", gap, MaxVisitGap)
		}
		s.VisitGap = int64(gap.Seconds())
	}
	override(&s.Site, c.Site)
	override(&s.Format, c.Format)
	override(&s.LogZone, c.LogZone)
	override(&s.VerifyDNS, c.VerifyDNS)
	override(&s.KeepWeeks, c.KeepWeeks)
	override(&s.KeepRequests, c.KeepRequests)
	overrideList(&s.Sites, c.Sites)
	overrideList(&s.Exclude, c.Exclude)
	overrideList(&s.TrustedProxies, c.TrustedProxies)

	zone, err := s.Location()
	if err != nil {
		return UsageError{err}
	}
	if c.Aliases != nil {
		s.Aliases, err = sites.ParseAliases(c.Aliases)
		if err != nil {
			return UsageError{err}
		}
	}
	if c.Readers != nil {
		s.Readers = nil
		if *c.Readers != "" {
			s.Readers = new(hdfsio.Readers)
			if err := s.Readers.UnmarshalText([]byte(*c.Readers)); err != nil {
				return Usagef("--readers: %w", err)
			}
		}
	}
	_, proxyErr := client.NewResolver(s.TrustedProxies)
	if err := cmp.Or(s.FormatOptions().Validate(), proxyErr, s.checkFixed(&before)); err != nil {
		return UsageError{err}
	}
	for flag, weeks := range map[string]int{"--keep-weeks": s.KeepWeeks, "--keep-requests": s.KeepRequests} {
		if weeks < 0 || weeks > 10000 {
			return Usagef("%s %d: give up to 10000 weeks, or 0 to keep all", flag, weeks)
		}
	}
	if horizon := WeeksBefore(now, zone, s.KeepWeeks); s.KeepWeeks > 0 && (s.Horizon == nil || horizon > *s.Horizon) {
		s.Horizon = &horizon
	}
	if earlier, err := before.Location(); err == nil && before.Zone != s.Zone {
		s.moveRobotsDates(earlier, zone)
	}
	return s.readFiles(ctx, store, c, now, zone)
}

// WeeksBefore returns the Monday so many weeks before the current week's.
func WeeksBefore(now time.Time, zone *time.Location, weeks int) jobs.Date {
	return civil.DateOf(now.In(zone)).Week() - jobs.Date(7*weeks)
}

// checkFixed refuses a change that would make new rows disagree with old ones.
func (s *Settings) checkFixed(before *Settings) error {
	const refusal = "the output folder was made with %s %v, and rows made with %v would not agree with %s: " +
		"leave the option out, or use a new output folder"
	const unkept = "the weeks whose requests it does not keep"
	switch {
	case before.Newest == 0:
	case s.Zone != before.Zone && before.Unkept != 0:
		return fmt.Errorf(refusal, "--tz", before.Zone, s.Zone, unkept)
	case s.VisitGap != before.VisitGap && before.Unkept != 0:
		return fmt.Errorf(refusal, "--visit-gap", time.Duration(before.VisitGap)*time.Second, time.Duration(s.VisitGap)*time.Second, unkept)
	case s.Anonymize != before.Anonymize:
		return fmt.Errorf(refusal, "--anonymize", before.Anonymize, s.Anonymize, "it")
	}
	return nil
}

func (s *Settings) readFiles(ctx context.Context, store hdfsio.Store, c Choices, now time.Time, zone *time.Location) (err error) {
	if c.Catalogue != nil {
		s.Catalogue = nil
		if *c.Catalogue != "" {
			s.Catalogue, err = hdfsio.ReadFile(ctx, store, *c.Catalogue)
			if err != nil {
				return err
			}
			catalogue, err := crawler.Load(s.Catalogue)
			if err == nil {
				err = judge.Check(catalogue)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", *c.Catalogue, err)
			}
		}
	}
	if c.Ranges != nil {
		s.Ranges = ""
		if *c.Ranges != "" {
			if _, err := store.List(ctx, *c.Ranges); err != nil {
				return fmt.Errorf("--ranges: %w", err)
			}
			s.Ranges = hdfsio.Abs(*c.Ranges)
		}
	}
	if c.Networks != nil {
		s.Networks, err = networks.Locate(c.Networks)
		if err != nil {
			return fmt.Errorf("--networks: %w", err)
		}
	}
	return s.addRobots(ctx, store, c.Robots, now, zone)
}

// Location returns the zone of days and weeks.
func (s *Settings) Location() (*time.Location, error) {
	if strings.EqualFold(s.Zone, "UTC") || s.Zone == "Etc/UTC" {
		s.Zone = "UTC"
	}
	zone, err := time.LoadLocation(s.Zone)
	if err != nil || s.Zone == "" || s.Zone == "Local" { // "Local" would mean another zone on another machine
		return nil, fmt.Errorf("--tz %q: give the name of a time zone, such as Europe/Berlin or UTC", s.Zone)
	}
	return zone, nil
}

// FormatOptions returns the say that these settings have in how logs are read.
func (s *Settings) FormatOptions() accesslog.Options {
	return accesslog.Options{Format: s.Format, Zone: s.LogZone}
}

// LoadRanges returns the published address ranges, or nil if there are none.
func (s *Settings) LoadRanges(ctx context.Context, store hdfsio.Store) (*crawler.Ranges, error) {
	dir := cmp.Or(s.Ranges, crawler.DefaultRangesDir())
	if dir == "" {
		return nil, nil
	}
	ranges, err := crawler.LoadRanges(ctx, store, dir)
	if errors.Is(err, fs.ErrNotExist) || s.Ranges == "" && errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	return ranges, err
}
