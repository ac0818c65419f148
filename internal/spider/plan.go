package spider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"logmill/hdfsio"
	"logmill/internal/spider/inventory"
)

// Plan is a set of options that has been checked.
type Plan struct {
	Options
	starts           []*url.URL
	sitemapURLs      []*url.URL
	sitemapFiles     []string
	hosts            []string // of the URLs that the user gave
	allowed          []string
	include, exclude []*regexp.Regexp
}

// NewPlan checks the options. Its errors are about usage: it touches neither network nor disk.
func NewPlan(o Options) (*Plan, error) {
	switch {
	case !slices.Contains(Strategies, o.Strategy):
		return nil, fmt.Errorf("unknown strategy %q: choose from %s", o.Strategy, strings.Join(Strategies, ", "))
	case o.Delay < 0 || o.MaxTime < 0 || o.MaxDepth < 0:
		return nil, errors.New("--delay, --max-time and --max-depth cannot be negative")
	case o.MaxPages < 1 || o.MaxBody < 1 || o.Timeout <= 0:
		return nil, errors.New("--max-pages, --max-body and --timeout must be above zero")
	case len(o.Contact) > 200 || strings.ContainsFunc(o.Contact, unicode.IsControl):
		return nil, errors.New("--contact must be one line of at most 200 bytes")
	}
	p := &Plan{Options: o}
	for _, start := range o.Starts {
		if err := p.addSource(start, o.SitemapOnly); err != nil {
			return nil, err
		}
	}
	for _, sitemap := range o.Sitemaps {
		if err := p.addSource(sitemap, true); err != nil {
			return nil, err
		}
	}
	for _, host := range o.AllowHosts {
		whole := host
		if !strings.Contains(host, "://") {
			whole = "http://" + strings.TrimSpace(host)
		}
		u, err := inventory.Resolve(nil, whole)
		if err != nil || u.RequestURI() != "/" || strings.Contains(u.Host, "*") {
			return nil, fmt.Errorf("--allow-host %q: give one host, such as www.example.com", host)
		}
		p.allowed = append(p.allowed, u.Host)
	}
	var err error
	p.include, err = compileAll("--include", o.Include)
	if err != nil {
		return nil, err
	}
	p.exclude, err = compileAll("--exclude", o.Exclude)
	return p, err
}

func (p *Plan) addSource(source string, isSitemap bool) error {
	if isSitemap && !strings.Contains(source, "://") {
		p.sitemapFiles = append(p.sitemapFiles, source)
		return nil
	}
	if hdfsio.CheckURL(source) != nil { // which must not be repeated
		return errors.New("the spider does not log in: give the URL without a user or password")
	}
	u, err := inventory.Resolve(nil, source)
	if err != nil {
		return fmt.Errorf("%q: %w", source, err)
	}
	// Without a crawl, a site's home page stands for the sitemaps that its robots.txt names.
	if isSitemap && (!p.SitemapOnly || u.RequestURI() != "/") {
		p.sitemapURLs = append(p.sitemapURLs, u)
	} else {
		p.starts = append(p.starts, u)
	}
	if (!isSitemap || p.SitemapOnly) && !slices.Contains(p.hosts, u.Host) {
		p.hosts = append(p.hosts, u.Host)
	}
	return nil
}

func compileAll(flag string, patterns []string) ([]*regexp.Regexp, error) {
	var all []*regexp.Regexp
	for _, pattern := range patterns {
		expression, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("%s takes a regular expression: %w", flag, err)
		}
		all = append(all, expression)
	}
	return all, nil
}

// onSite reports whether u is on a host whose pages belong in the inventory.
func (p *Plan) onSite(u *url.URL) bool {
	return slices.Contains(p.hosts, u.Host) || slices.Contains(p.allowed, u.Host) || slices.Contains(p.allowed, u.Hostname())
}

// mayAsk reports whether the spider may send a request to u's host, for a page, a sitemap or robots.txt.
func (p *Plan) mayAsk(u *url.URL) bool {
	return p.onSite(u) || slices.ContainsFunc(p.sitemapURLs, func(s *url.URL) bool { return s.Host == u.Host })
}

// wanted applies the filters.
func (p *Plan) wanted(u *url.URL) bool {
	matches := func(e *regexp.Regexp) bool { return e.MatchString(u.String()) || e.MatchString(u.RequestURI()) }
	return (len(p.include) == 0 || slices.ContainsFunc(p.include, matches)) && !slices.ContainsFunc(p.exclude, matches)
}

// siteOf is the site column for a URL on host.
func (p *Plan) siteOf(host string) string { return cmp.Or(p.Site, host) }

func (p *Plan) userAgent() string {
	if p.Contact == "" {
		return productToken + "/1.0 (spider)"
	}
	return productToken + "/1.0 (spider; +" + strings.TrimPrefix(p.Contact, "+") + ")"
}

func (p *Plan) notef(format string, args ...any) { p.Note(fmt.Sprintf(format, args...)) }
