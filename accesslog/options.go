package accesslog

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Options are the user's say in how logs are read.
type Options struct {
	// Format is empty or "auto", a format's name, an Apache LogFormat or nginx log_format as pasted,
	// a list of W3C fields, or a JSON key mapping.
	Format string
	// Zone is the IANA name of the zone of times that carry no offset. The default is UTC.
	Zone string
}

// Validate reports a mistake in the options.
func (o Options) Validate() error {
	_, err := o.candidates()
	return err
}

const longestFormat = 16 << 10

// namedFormats are what --format can name. Where several have one name, each is tried.
var namedFormats = sync.OnceValue(func() []Format {
	formats := []Format{
		{Name: "combined", Family: commonFamily},
		{Name: "common", Family: commonFamily},
		{Name: "vhost_combined", Family: commonFamily, Columns: Columns{Lead: "hc"}},
		{Name: "vhost_common", Family: commonFamily, Columns: Columns{Lead: "hc"}},
		{Name: "ingress-nginx", Family: commonFamily},
		{Name: "traefik", Family: commonFamily},
		{Name: "w3c", Family: w3cFamily},
		{Name: "iis", Family: w3cFamily, Spec: iisFields},
		{Name: "json", Family: jsonFamily},
		{Name: "csv", Family: tableFamily},
		{Name: "tsv", Family: tableFamily},
		{Name: "logfmt", Family: pairsFamily},
		{Name: "ltsv", Family: pairsFamily},
	}
	for _, l := range layouts {
		formats = append(formats, Format{Name: l.name, Family: patternFamily, Spec: l.spec})
	}
	formats = append(formats, Format{Name: cloudFront, Family: w3cFamily, Spec: cloudFrontFields})
	for _, d := range dialects {
		if d.name != shipper {
			formats = append(formats, Format{Name: d.name, Family: jsonFamily}, Format{Name: d.name, Family: tableFamily}, Format{Name: d.name, Family: pairsFamily})
		}
	}
	return formats
})

// automaticFormats are tried when the user names none: each parser once, and last whatever the fields' shapes show.
var automaticFormats = sync.OnceValue(func() (formats []Format) {
	for _, f := range namedFormats() {
		same := func(g Format) bool { return g.Family == f.Family && g.Spec == f.Spec }
		if f.Name != "iis" && !slices.ContainsFunc(formats, same) { // several lists of IIS's fields have the same length
			formats = append(formats, f)
		}
	}
	return append(formats, Format{Name: inferred, Family: patternFamily})
})

// standardFormats are read by the Common parser when pasted, as it forgives more than a pattern.
var standardFormats = []string{
	`%h %l %u %t "%r" %>s %b`,
	`%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i"`,
	`$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`,
}

func (o Options) isAuto() bool {
	spec := strings.TrimSpace(o.Format)
	return spec == "" || strings.EqualFold(spec, "auto")
}

// candidates returns the formats that the options allow, the likeliest first.
func (o Options) candidates() ([]Format, error) {
	if _, err := loadZone(o.Zone); err != nil {
		return nil, err
	}
	if len(o.Format) > longestFormat {
		return nil, fmt.Errorf("--format is longer than %d bytes", longestFormat)
	}
	if o.isAuto() {
		return automaticFormats(), nil
	}
	spec := strings.TrimSpace(o.Format)
	found := slices.DeleteFunc(slices.Clone(namedFormats()), func(f Format) bool { return !strings.EqualFold(spec, f.Name) })
	if len(found) > 0 {
		return found, nil
	}
	f, err := userFormat(spec)
	if err != nil {
		return nil, fmt.Errorf("--format: %w", err)
	}
	if f.Family == jsonFamily {
		return []Format{f, {Name: "csv", Family: tableFamily, Spec: spec}, {Name: "logfmt", Family: pairsFamily, Spec: spec}}, nil
	}
	return []Format{f}, nil
}

// userFormat tells by its syntax what kind of description spec is.
func userFormat(spec string) (Format, error) {
	lower := strings.ToLower(spec)
	switch {
	case isNginx(spec) || strings.Contains(spec, "%"):
		p, err := compilePattern(spec)
		if err != nil {
			return Format{}, err
		}
		for _, standard := range standardFormats {
			if q, _ := compilePattern(standard); p.opening == "" && p.layout == "" && slices.Equal(p.steps, q.steps) {
				return namedFormats()[0], nil
			}
		}
		return Format{Name: custom, Family: patternFamily, Spec: spec}, nil
	case strings.HasPrefix(spec, "{") || strings.Contains(spec, "="):
		_, err := parseMapping(spec)
		return Format{Name: "json", Family: jsonFamily, Spec: spec}, err
	case isFieldsDirective([]byte(spec)) || strings.Contains(lower, "cs-") || strings.Contains(lower, "sc-status"):
		_, err := compileW3C(spec)
		return Format{Name: "w3c", Family: w3cFamily, Spec: spec}, err
	}
	var names []string
	for _, f := range namedFormats() {
		if !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return Format{}, fmt.Errorf("%.60q is not one of %s, nor an Apache LogFormat, an nginx log_format, a list of W3C fields or a JSON key mapping; "+
		"put the value of --format in single quotes, or the shell eats its variables", spec, strings.Join(names, ", "))
}

// zones spares a run over many files from reading the same zone for each.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("--log-tz takes an IANA name such as Europe/Berlin: %w", err)
	}
	zones.Store(name, zone)
	return zone, nil
}
