package accesslog

import (
	"bytes"
	"slices"
	"strings"
)

// mostExtras is how many fields after the agent are studied.
const mostExtras = 24

// columnStudy gathers what a sample shows of the fields that the Common format lacks.
type columnStudy struct {
	heads, quotedTails int
	votes              map[string]int // for each order of the lead
	unordered          int            // leads that end in two addresses
	unread             int            // heads with a host or an address where the identity or user would be
	unorderedHost      bool           // the leads that end in two addresses start with a host
	public             [2]int         // how often each of those two addresses is public
	extras             [mostExtras]extraColumn
	width              int
	hasHost            bool
	vendor             string
}

// extraColumn counts the values of one field after the agent, by kind.
type extraColumn struct {
	domains, addresses, others int
	numbers                    int // of the others, those that start with a digit
	timers                     int // of the numbers, those that name their unit
	quoted, upstream           bool
	label                      string
}

// studyColumns fills in the Columns and Name of a format of the Common family. It returns false if
// no line is of that family.
func (t *trial) studyColumns(s *Scanner, sample []byte) bool {
	if s.configure(t.format) != nil {
		return false
	}
	study := new(columnStudy)
	s.common.study = study
	var r Request
	for s.Reset(withoutRepeats(sample), nil); s.Scan(&r); {
		continue
	}
	f := &t.format
	if f.Columns.Lead == "" {
		f.Columns.Lead = study.lead()
		if f.Columns.Lead == "" && study.unordered*2 > study.heads {
			t.unordered, t.doubt = study.unordered, "either of two addresses could be the client"
		}
	}
	hostLeads := strings.Contains(f.Columns.Lead, "h")
	if !study.hasHost && !hostLeads {
		f.Columns.Host = study.hostColumn()
	}
	f.Columns.Forwarded = study.forwardedColumn(f.Columns.Host)
	f.Columns.Duration, f.Columns.Unit = study.durationColumn()
	t.partial = study.unread*2 > study.heads
	t.irregular = t.partial || study.unordered > 0 || study.votes != nil && study.votes[f.Columns.Lead] < study.heads ||
		(study.width > 1 || f.Columns.Host > 0 || study.heads < openingLines/2) && slices.ContainsFunc(study.extras[:study.width], study.isOpen)

	f.Name = "common"
	if study.quotedTails > 0 {
		f.Name = "combined"
	}
	if study.vendor != "" {
		f.Name = study.vendor
	} else if hostLeads || study.hasHost || f.Columns.Host > 0 {
		f.Name = "vhost_" + f.Name
	}
	return study.heads > 0
}

// noteHead takes the fields before a line's time, of which the first few are its lead.
func (c *columnStudy) noteHead(fields [][]byte, leads int) {
	c.heads++
	for i, field := range fields[leads:] {
		value := unwrapField(field)
		c.unread += count(endsInAddress(value) || isDomain(value) && (i > 1 || len(value) < len(field) || hasPrefix(value, "www.")))
	}
	c.unread += count(leads == maxLead && isDash(fields[1]) && isPrivate(fields[0]))
	order := guessLead(fields[:leads])
	if leads < maxLead && len(fields) == leads+3 && isDash(fields[leads+1]) {
		// One "-" too many is a field of the lead with no value.
		if leads == 1 && isDomain(fields[0]) {
			order = "hc"
		} else if order != "" && !strings.Contains(order, "f") {
			order += "f"
		}
	}
	if len(order) > 1 {
		if c.votes == nil {
			c.votes = map[string]int{}
		}
		c.votes[order]++
	} else if order == "" && endsInAddress(fields[leads-2]) && endsInAddress(fields[leads-1]) {
		c.unordered++
		c.unorderedHost = leads == maxLead
		for i, field := range fields[leads-2 : leads] {
			if !isPrivate(field) {
				c.public[i]++
			}
		}
	}
}

// lead returns the order of the fields before the identity, or "".
func (c *columnStudy) lead() string {
	best := ""
	for _, order := range [...]string{"hcf", "hfc", "hc", "ch", "cf", "fc"} {
		if c.votes[order] > c.votes[best] {
			best = order
		}
	}
	host := ""
	if c.unorderedHost {
		host = "h"
	}
	switch {
	case best != "" || c.unordered == 0:
		return best
	// Of two addresses, one that is always private is the proxy's.
	case c.public[0] == 0 && c.public[1] > 0:
		return host + "cf"
	case c.public[1] == 0 && c.public[0] > 0:
		return host + "fc"
	}
	return ""
}

// noteExtras takes the fields after a line's agent.
func (c *columnStudy) noteExtras(b []byte, r *Request) {
	c.hasHost = c.hasHost || len(r.Host) > 0
	for i := range c.extras {
		var field []byte
		field, b = nextField(b)
		if len(field) == 0 {
			return
		}
		if i == 2 && field[0] == '[' && field[len(field)-1] == ']' {
			c.vendor = "ingress-nginx"
		} else if i == 3 && len(b) == 0 && bytes.HasSuffix(field, []byte("ms")) && c.extras[2].quoted {
			c.vendor = "traefik"
		}
		c.width = max(c.width, i+1)
		column := &c.extras[i]
		label, value := splitLabel(field)
		column.label, column.quoted = strings.ToLower(string(label)), field[0] == '"'
		switch {
		case len(undash(value)) == 0 || string(value) == "_":
		case isDomain(value):
			column.domains++
		case endsInAddress(value):
			column.addresses++
			// Forwarded addresses seldom have ports; those of upstream servers always do.
			if _, hasPort := lastAddress(value); hasPort && (!column.quoted || isPrivate(value)) {
				column.upstream = true
			}
		default:
			column.others++
			if isDigit(value[0]) {
				column.numbers++
			}
			if _, named := parseDuration(value, noUnit); named {
				column.timers++
			}
		}
	}
}

// isOpen reports whether more lines could show the column to be something else. A run of addresses or
// of bare names proves nothing, as scanners and health checks send those as the host.
func (c *columnStudy) isOpen(column extraColumn) bool {
	if column.domains == c.heads || column.numbers == c.heads {
		return false
	}
	return c.vendor == "" || column.others < c.heads && (!column.upstream || column.addresses < c.heads)
}

// labelled reports whether the column's label holds one of the words.
func (c *extraColumn) labelled(words ...string) bool {
	for _, word := range words {
		if strings.Contains(c.label, word) && !strings.Contains(c.label, "upstream") {
			return true
		}
	}
	return false
}

func (c *columnStudy) hostColumn() int {
	for i, column := range c.extras[:c.width] {
		if column.domains > 0 && column.domains >= column.others && (column.label == "" && column.domains*4 >= column.addresses ||
			column.labelled("host", "server", "domain", "site", "sn")) && c.vendor != "traefik" {
			return i + 1
		}
	}
	return 0
}

// durationColumn returns the first field whose vendor, label or values say that it is a time, and in what unit.
func (c *columnStudy) durationColumn() (int, string) {
	if c.vendor == "ingress-nginx" {
		return 2, "s"
	}
	for i, column := range c.extras[:c.width] {
		f := lookUpField(column.label)
		for _, name := range [...]string{"s", "ms", "us", "ns"} {
			if f.role == roleDuration && f.unit == unitNames[name] && column.numbers > 0 {
				return i + 1, name
			}
		}
		if column.timers > 0 && column.timers == column.others && (column.label == "" || f.role == roleDuration) {
			return i + 1, ""
		}
	}
	return 0, ""
}

// forwardedColumn returns the first field that holds addresses, or else that may yet.
func (c *columnStudy) forwardedColumn(host int) int {
	found := -1
	for i, column := range c.extras[:c.width] {
		if i+1 == host || column.upstream || column.addresses < column.domains+column.others ||
			column.label != "" && !column.labelled("forward", "xff", "real", "client", "connecting") {
			continue
		}
		if column.addresses > 0 {
			found = i + 1
			break
		}
		if found < 0 && c.vendor == "" && (column.quoted || column.label != "") {
			found = i + 1
		}
	}
	if c.width == 0 || found == 1 && c.extras[0].quoted {
		return 0
	}
	return found
}
