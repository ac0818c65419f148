// Package spider crawls a user's own site, politely, into the inventory of its pages that logs cannot give.
package spider

import (
	"net/http"
	"time"
)

// Limits that no option changes.
const (
	maxKnownURLs    = 5_000_000 // fetched or not; the crawl ends there as it does at MaxPages
	maxLinksPerPage = 50_000
	maxRedirects    = 10
	maxRetries      = 3         // of a request answered 429 or 503
	maxBackOff      = time.Hour // a longer Retry-After ends the run
	maxFailures     = 10        // pages in a row that the server could not serve
	maxSitemaps     = 50_000
	maxSitemapSize  = 64 << 20 // decompressed; the protocol allows 50 MiB
)

// productToken is the name that the spider gives, and answers to in robots.txt, meta tags and headers.
const productToken = "logmill"

// Options says what to crawl and how. Start from [Defaults].
type Options struct {
	Starts      []string // URLs; with SitemapOnly, also the URLs or files of sitemaps
	Sitemaps    []string // URLs or files, read besides those that robots.txt names
	SitemapOnly bool     // list the sitemaps' pages and fetch none
	Site        string   // for the site column, in place of each URL's host
	Restart     bool     // neither resume nor refresh an earlier crawl

	Strategy string // one of Strategies
	Seed     uint64

	AllowHosts       []string // HOST or HOST:PORT
	Include, Exclude []string // regular expressions, tried on the whole URL and on its path and query

	Contact string
	Delay   time.Duration
	Timeout time.Duration // of one request

	MaxPages int
	MaxDepth int
	MaxBody  int64
	MaxTime  time.Duration // 0 for none

	Note     func(text string)          // hears what was passed over or slows the crawl
	Progress func(fetched, waiting int) // called after each page

	transport http.RoundTripper
}

// Defaults returns the options of a crawl that is given no flags.
func Defaults() Options {
	return Options{
		Strategy: "bfs", Seed: 1,
		Delay: 10 * time.Second, Timeout: time.Minute,
		MaxPages: 100_000, MaxDepth: 100, MaxBody: 16 << 20,
		Note: func(string) {}, Progress: func(int, int) {},
		transport: http.DefaultTransport,
	}
}
