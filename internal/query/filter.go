package query

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"logmill/internal/crawler"
	"logmill/internal/facets"
	"logmill/internal/sites"
)

// NoSite is what to give as the site to choose the lines that have none.
const NoSite = "-"

// FilterText is the filters as typed on a command line or in a form. Empty means no filter.
type FilterText struct {
	Since, Until string
	// These are lists with commas between.
	Site, Crawler, Client, Status, Kind, Purpose, Verification, Method string
	// URL has a prefix on each line, since a URL may hold a comma.
	URL string
}

// Filter chooses rows or requests. The zero Filter chooses all. Names match in any letter case.
type Filter struct {
	Sites    []string // NoSite may be among them
	Period   Period
	Times    []Span // narrow the Period; a request must lie in all of them
	Crawlers []string
	Clients  []string       // addresses and host names
	Networks []netip.Prefix // clients, too
	Statuses []StatusRange

	Kinds, Purposes, Verifications, Methods []string

	URLs    []string // prefixes, whose letter case counts
	Matches []Match  // a row must pass all of them

	aliases sites.Aliases // the folder's, once it has resolved the filter
}

// StatusRange is the statuses from Low to High: one code, or a class such as 5xx.
type StatusRange struct{ Low, High int }

func (r StatusRange) String() string {
	if r.Low == r.High {
		return strconv.Itoa(r.Low)
	}
	return fmt.Sprintf("%dxx", r.Low/100)
}

// Parse checks the text and returns its Filter. An error names the filter at fault.
func (t FilterText) Parse() (Filter, error) {
	f := Filter{Sites: splitList(t.Site, ","), Crawlers: splitList(t.Crawler, ","), Methods: splitList(t.Method, ","), URLs: splitList(t.URL, "\n")}
	for i, prefix := range f.URLs {
		f.URLs[i] = withoutHost(prefix)
	}
	var kindErr, purposeErr, verificationErr error
	f.Kinds, kindErr = parseWords(t.Kind, oneOf("kind", "crawler", "scanner", "scraper", "person", "unknown"))
	f.Verifications, verificationErr = parseWords(t.Verification, oneOf("verification", "verified", "unverified", "spoofed"))
	f.Purposes, purposeErr = parseWords(t.Purpose, crawler.ParsePurpose)
	if err := cmp.Or(f.setTimes(t.Since, t.Until), kindErr, purposeErr, verificationErr); err != nil {
		return Filter{}, err
	}
	for _, client := range splitList(t.Client, ",") {
		if err := f.addClient(client); err != nil {
			return Filter{}, err
		}
	}
	for _, status := range strings.Fields(strings.ReplaceAll(t.Status, ",", " ")) {
		if err := f.addStatus(status); err != nil {
			return Filter{}, err
		}
	}
	return f, nil
}

// withoutHost cuts the scheme and the host off a whole URL, as reading a log does.
func withoutHost(url string) string {
	if facets.Host(url) == "" {
		return url
	}
	_, rest, _ := strings.Cut(url, "://")
	if start := strings.IndexAny(rest, "/?"); start >= 0 {
		return "/" + strings.TrimPrefix(rest[start:], "/")
	}
	return "/"
}

func parseWords[Word ~string](text string, parse func(string) (Word, error)) ([]string, error) {
	var words []string
	for _, typed := range splitList(text, ",") {
		word, err := parse(typed)
		if err != nil {
			return nil, err
		}
		words = append(words, string(word))
	}
	return words, nil
}

// oneOf returns a parser of some words, in any letter case and in the plural.
func oneOf(filter string, words ...string) func(string) (string, error) {
	return func(typed string) (string, error) {
		word := strings.TrimSuffix(strings.Replace(strings.ToLower(typed), "people", "person", 1), "s")
		if !slices.Contains(words, word) {
			return "", fmt.Errorf("%s: %q is not one of %s", filter, typed, strings.Join(words, ", "))
		}
		return word, nil
	}
}

func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// addClient keeps an address both as typed and in its usual spelling, as a table may hold either.
func (f *Filter) addClient(text string) error {
	if strings.ContainsAny(text, "/*") {
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return fmt.Errorf("client: %q is not an address, a host name or a network such as 192.0.2.0/24", text)
		}
		f.Networks = append(f.Networks, network.Masked())
		return nil
	}
	f.Clients = append(f.Clients, text)
	if addr, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		if usual := addr.Unmap().WithZone("").String(); !strings.EqualFold(usual, text) {
			f.Clients = append(f.Clients, usual)
		}
	}
	return nil
}

func (f *Filter) addStatus(text string) error {
	digits, class := strings.CutSuffix(strings.ToLower(text), "xx")
	code, err := strconv.ParseUint(digits, 10, 16)
	switch {
	case err == nil && class && len(digits) == 1:
		f.Statuses = append(f.Statuses, StatusRange{int(code) * 100, int(code)*100 + 99})
	case err == nil && !class && (len(digits) == 3 || code == 0): // proxies log 0 when they gave no answer
		f.Statuses = append(f.Statuses, StatusRange{int(code), int(code)})
	default:
		return fmt.Errorf("status: %q is neither a code such as 404 nor a class such as 5xx", text)
	}
	return nil
}

// IsZero reports whether f chooses everything.
func (f Filter) IsZero() bool {
	return f.when() == "" && len(f.Sites)+len(f.Crawlers)+len(f.Clients)+len(f.Networks)+len(f.Statuses)+len(f.Kinds)+
		len(f.Purposes)+len(f.Verifications)+len(f.Methods)+len(f.URLs)+len(f.Matches) == 0
}

func allows(names []string, name string) bool { return len(names) == 0 || containsFold(names, name) }

func containsFold(names []string, name string) bool {
	for _, n := range names {
		if len(n) == len(name) && strings.EqualFold(n, name) {
			return true
		}
	}
	return false
}

// String describes f for a heading, such as "site example.org; status 401, 5xx". It is empty for the zero Filter.
func (f Filter) String() string {
	var parts []string
	add := func(label string, items ...string) {
		if list := strings.Join(items, ", "); list != "" {
			parts = append(parts, label+list)
		}
	}
	add("site ", f.Sites...)
	add("", f.when())
	add("crawler ", f.Crawlers...)
	add("client ", slices.Concat(f.Clients, spell(f.Networks))...)
	add("status ", spell(f.Statuses)...)
	add("kind ", f.Kinds...)
	add("purpose ", f.Purposes...)
	add("", f.Verifications...)
	add("method ", f.Methods...)
	add("URLs under ", f.URLs...)
	return strings.Join(append(parts, spell(f.Matches)...), "; ")
}

func spell[T fmt.Stringer](items []T) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = item.String()
	}
	return out
}
