package crawler

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a user's catalogue.
const (
	MaxCatalogueBytes = 1 << 20
	maxNameLength     = 64
	minTokenLength    = 3
	maxTokenLength    = 100
)

// RangeList is a list of addresses that an operator publishes.
type RangeList struct {
	Name     string
	Operator string
	URL      string
	Files    []string // the names, without date or extension, that a copy of it may have
	Days     int      // how far from a request a copy's date may lie and still be evidence
}

const defaultListDays = 60

// entries is the catalogue as read so far.
type entries struct {
	crawlers []*entry
	byName   map[string]*entry
	lists    []*RangeList
	people   []string
	judging  []Line
}

type entry struct {
	Crawler
	listNames []string
	line      int
	replaced  bool
}

func newEntries() *entries { return &entries{byName: make(map[string]*entry, 1024)} }

// decodeText drops a byte order mark, and decodes UTF-16 where the mark announces it.
func decodeText(data []byte) (string, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	return string(text), err
}

func (e *entries) parseUserFile(data []byte) error {
	if len(data) > MaxCatalogueBytes {
		return errors.New("a catalogue may not be larger than 1 MiB")
	}
	text, err := decodeText(data)
	if err != nil {
		return err
	}
	return e.parse(text)
}

func (e *entries) parse(text string) error {
	number := 0
	var fields []string
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		line, _, _ = strings.Cut(line, " # ")
		fields = fields[:0]
		for field := range strings.SplitSeq(line, "|") {
			fields = append(fields, strings.TrimSpace(field))
		}
		if err := e.parseLine(fields, number); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

func (e *entries) parseLine(fields []string, line int) error {
	kind, name, _ := strings.Cut(fields[0], " ")
	switch {
	case strings.EqualFold(kind, "@list"):
		return e.parseList(strings.ToLower(strings.TrimSpace(name)), fields[1:])
	case strings.EqualFold(kind, "@person") && len(fields) == 1:
		tokens := splitValues(name)
		e.people = append(e.people, tokens...)
		return checkTokens(tokens)
	case strings.EqualFold(kind, "@judge") && len(fields) == 1:
		e.judging = append(e.judging, Line{line, name})
		return nil
	case strings.HasPrefix(kind, "@"):
		return errors.New(`expected "@list NAME | OPERATOR | URL", "@person TOKEN, TOKEN" or "@judge NAME = VALUE"`)
	case len(fields) < 3:
		return errors.New(`expected "NAME | OPERATOR | PURPOSE", separated by "|"`)
	case strings.EqualFold(fields[0], "name") && strings.EqualFold(fields[2], "purpose"):
		return nil // column titles
	}
	return e.parseCrawler(fields, line)
}

func (e *entries) parseCrawler(fields []string, line int) (err error) {
	c := &entry{Crawler: Crawler{Name: fields[0], Operator: fields[1], Listed: true}, line: line}
	if c.Name == "" || c.Name == "-" || strings.Contains(c.Name, ",") || !isLabel(c.Name) || !isLabel(c.Operator) {
		return fmt.Errorf("a name must be given, without commas; names and operators are printable text of at most %d bytes", maxNameLength)
	}
	c.Purpose, err = ParsePurpose(fields[2])
	if err != nil {
		return err
	}
	err = parseOptions(fields[3:], []option{
		{"agent", &c.AgentTokens}, {"robots", &c.RobotsTokens}, {"hosts", &c.Hosts}, {"dns", &c.DNSDomains}, {"ranges", &c.listNames},
		{"traits", &c.Traits},
	})
	if err != nil {
		return err
	}
	for i, trait := range c.Traits {
		c.Traits[i] = strings.ToLower(trait)
		if !slices.Contains(traits, c.Traits[i]) {
			return fmt.Errorf("unknown trait %q: choose from %s", trait, strings.Join(traits, ", "))
		}
	}
	if c.AgentTokens == nil {
		c.AgentTokens = []string{c.Name}
	}
	if c.RobotsTokens == nil {
		c.RobotsTokens = []string{c.Name}
	}
	key := strings.ToLower(c.Name)
	if earlier := e.byName[key]; earlier != nil {
		earlier.replaced = true
	}
	e.byName[key] = c
	e.crawlers = append(e.crawlers, c)
	return cmp.Or(checkTokens(c.AgentTokens), tidyDomains(c.Hosts), tidyDomains(c.DNSDomains))
}

func (e *entries) parseList(name string, fields []string) error {
	if len(fields) < 2 || !isListName(name) {
		return errors.New(`expected "@list NAME | OPERATOR | URL", with a name of letters, digits and hyphens`)
	}
	list := &RangeList{Name: name, Operator: fields[0], URL: fields[1], Days: defaultListDays}
	if list.URL != "" {
		if u, err := url.Parse(list.URL); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return fmt.Errorf("%q is not an http or https URL", list.URL)
		}
	}
	var files, days []string
	if err := parseOptions(fields[2:], []option{{"files", &files}, {"days", &days}}); err != nil {
		return err
	}
	list.Files = []string{name}
	for _, file := range files {
		stem, _ := splitCopyName(file)
		list.Files = append(list.Files, stem)
	}
	if days != nil {
		var err error
		list.Days, err = strconv.Atoi(strings.Join(days, ","))
		if err != nil || list.Days < 1 || list.Days > 36500 {
			return errors.New("days must be a number from 1 to 36500")
		}
	}
	e.lists = append(slices.DeleteFunc(e.lists, func(l *RangeList) bool { return l.Name == name }), list)
	return nil
}

// link gives each crawler its own lists, which a later line may have replaced, and its operator's others.
func (e *entries) link() error {
	for _, c := range e.crawlers {
		for _, name := range c.listNames {
			i := slices.IndexFunc(e.lists, func(l *RangeList) bool { return strings.EqualFold(l.Name, name) })
			if i < 0 {
				return fmt.Errorf(`line %d: no list is named %q; add "@list %s | OPERATOR | URL"`, c.line, name, name)
			}
			c.Lists = append(c.Lists, e.lists[i])
		}
		if c.Lists == nil && c.DNSDomains == nil {
			continue
		}
		for _, list := range e.lists {
			if strings.EqualFold(list.Operator, c.Operator) && !slices.Contains(c.Lists, list) {
				c.siblingLists = append(c.siblingLists, list)
			}
		}
	}
	return nil
}

type option struct {
	key    string
	values *[]string
}

// parseOptions reads fields of the form "key=value, value". A key that is given leaves its values non-nil.
func parseOptions(fields []string, options []option) error {
	for _, field := range fields {
		if field == "" {
			continue
		}
		key, values, ok := strings.Cut(field, "=")
		i := slices.IndexFunc(options, func(o option) bool { return strings.EqualFold(o.key, strings.TrimSpace(key)) })
		if !ok || i < 0 {
			var keys []string
			for _, o := range options {
				keys = append(keys, o.key+"=")
			}
			return fmt.Errorf("%q does not start with one of %s", field, strings.Join(keys, " "))
		}
		if *options[i].values != nil {
			return fmt.Errorf("%s= is given twice", options[i].key)
		}
		*options[i].values = splitValues(values)
	}
	return nil
}

func splitValues(text string) []string {
	values := []string{}
	for value := range strings.SplitSeq(text, ",") {
		value = strings.Trim(value, " \t\"")
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

func isLabel(text string) bool {
	return len(text) <= maxNameLength && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func isListName(name string) bool {
	return name != "" && len(name) <= maxNameLength && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func checkTokens(tokens []string) error {
	for _, token := range tokens {
		text := strings.Trim(token, "^*$")
		if len(text) < minTokenLength || len(text) > maxTokenLength {
			return fmt.Errorf("agent token %q must have %d to %d characters", token, minTokenLength, maxTokenLength)
		}
		if strings.Contains(text, "*") {
			return fmt.Errorf("agent token %q may have * only at its start or end", token)
		}
	}
	return nil
}

// tidyDomains puts domains in lower case, without dots at their ends or a leading "*.".
func tidyDomains(domains []string) error {
	for i, domain := range domains {
		domains[i] = strings.Trim(strings.TrimPrefix(strings.ToLower(domain), "*."), ".")
		if !strings.Contains(domains[i][strings.IndexByte(domains[i], '*')+1:], ".") || strings.ContainsAny(domains[i], " /:") {
			return fmt.Errorf("%q is not a domain such as crawl.example.com", domain)
		}
	}
	return nil
}
