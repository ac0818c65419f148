package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"logmill/internal/query"
)

// The choices in an address that are no filters.
const (
	viewChoice  = "view"  // the page that is open
	panelChoice = "panel" // the panel that is open in it
	listChoice  = "list"  // the table that is paged, sorted or searched by the next four
	pageChoice  = "page"
	sortChoice  = "sort"
	orderChoice = "order"
	findChoice  = "find"

	beforeChoice = "before" // this and the next are the periods to compare
	afterChoice  = "after"
	rulesChoice  = "to" // what the block rules are written for
)

// blank stands in an address for an empty text, as it does in a log.
const blank = "-"

// NamedFilter is a filter as an address names it and a page labels it.
type NamedFilter struct {
	Name, Label string
	// column is set if the filter asks for one exact value of it.
	column string
}

// NamedFilters are all the filters that an address can hold.
var NamedFilters = []NamedFilter{
	{"site", "Site", ""}, {"since", "From", ""}, {"until", "To", ""}, {"kind", "Kind", ""}, {"crawler", "Crawler", ""},
	{"client", "Client", ""}, {"status", "Status", ""}, {"url", "URL starts with", ""},
	{"purpose", "Purpose", ""}, {"verification", "Verification", ""}, {"method", "Method", ""},
	{listedURL, "URL", listedURL}, {"full_url", "URL", "url"}, {"path", "Path", "path"}, {"section", "Section", "section"},
	{"directory", "Directory", "directory"}, {"extension", "Extension", "extension"}, {"type", "Type", "type"},
	{"parameter", "Parameters", "parameter"}, {"agent", "Agent", "agent"}, {"device", "Device", "device"},
	{"operator", "Operator", "operator"}, {"referrer", "Referrer", "referrer"}, {"referrer_host", "Referring host", "referrer_host"},
	{"source", "Source", "source"}, {"channel", "Channel", "channel"},
	{"subnet", "Network", "subnet"}, {"log", "Log", "log"}, {"run", "Run", "run"}, {"network", "Network", "network"}, {"asn", "AS number", "asn"}, {"country", "Country", "country"},
}

// FilterOf reads the filters in an address.
func FilterOf(choices url.Values) (query.Filter, error) {
	list := func(name string) string { return strings.Join(choices[name], ",") }
	filter, err := query.FilterText{Site: list("site"), Since: choices.Get("since"), Until: choices.Get("until"),
		Crawler: list("crawler"), Client: list("client"), Status: list("status"), Kind: list("kind"), Purpose: list("purpose"),
		Verification: list("verification"), Method: list("method"), URL: strings.Join(choices["url"], "\n")}.Parse()
	for _, named := range NamedFilters {
		switch value := choices.Get(named.Name); {
		case named.column == "" || value == "":
		case value == blank:
			filter = filter.Is(named.column, "", blank)
		default:
			filter = filter.Is(named.column, value)
		}
	}
	return filter, err
}

// Filters returns the filters among some choices.
func Filters(choices url.Values) url.Values {
	filters := url.Values{}
	for _, named := range NamedFilters {
		for _, value := range choices[named.Name] {
			if value != "" {
				filters.Add(named.Name, value)
			}
		}
	}
	return filters
}

// PageChoices returns the choices that say which page is open, and so stay when its filters change.
func PageChoices(choices url.Values) url.Values {
	kept := url.Values{}
	for _, name := range []string{viewChoice, beforeChoice, afterChoice, rulesChoice} {
		if value := choices.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return kept
}

// Address joins a path and some choices.
func Address(path string, choices url.Values) string {
	return (&url.URL{Path: path, RawQuery: choices.Encode()}).String()
}

// narrowing is changes to the choices of an address. An empty value takes a choice out.
type narrowing map[string]string

// narrowingTo returns what chooses the requests that have a value in a column, or nil if nothing does.
func narrowingTo(column, value string) narrowing {
	if column == "subnet" && strings.Contains(value, "/") { // which the tables can follow too
		return narrowing{"client": value}
	}
	if i := slices.IndexFunc(NamedFilters, func(named NamedFilter) bool { return named.column == column }); i >= 0 && column != "" {
		return narrowing{NamedFilters[i].Name: cmp.Or(value, blank)}
	}
	switch {
	case column == "site":
		return narrowing{"site": cmp.Or(value, query.NoSite)}
	case value == "" || strings.Contains(value, ","): // a comma would make it a list
	case column == "client" && !strings.ContainsAny(value, "/*"):
		return narrowing{"client": value, viewChoice: ""}
	case column == "day":
		return narrowing{"since": value, "until": value}
	case column == "class":
		return narrowing{"status": value}
	case slices.Contains([]string{"crawler", "status", "kind", "purpose", "verification", "method"}, column):
		return narrowing{column: value}
	}
	return nil
}

// link returns the address of this page, under its filters and some changes. It is empty in a file.
func (f *folder) link(changes narrowing) string { return f.linkTo("", changes) }

// linkTo is link for a download beside the page.
func (f *folder) linkTo(file string, changes narrowing) string {
	if f.Served == nil || changes == nil {
		return ""
	}
	choices := Filters(f.Served.Choices)
	if _, leaves := changes[viewChoice]; !leaves {
		maps.Copy(choices, PageChoices(f.Served.Choices))
	}
	for name, value := range changes {
		choices.Set(name, value)
		if value == "" || name == viewChoice && value == overview {
			choices.Del(name)
		}
	}
	return Address(f.Served.Base+file, choices)
}

// linkToSection returns the address of a section, on whichever page it is.
func (f *folder) linkToSection(g *group, p part) string {
	address := f.link(narrowing{viewChoice: g.pageOf(p)})
	if f.Served != nil && (p.alone || p.id == g.parts[0].id) {
		return address
	}
	return address + "#" + p.id
}

// page returns the name of the page that is open. A file opens on the overview.
func (f *folder) page() string { return cmp.Or(f.choice(viewChoice), overview) }

// choice returns a choice of the page's address. A file has none.
func (f *folder) choice(name string) string {
	if f.Served == nil {
		return ""
	}
	return f.Served.Choices.Get(name)
}
