package accesslog

import (
	"bytes"
)

// Format is how one file is read. It is comparable, survives encoding/json and holds no request text.
type Format struct {
	Family   string  `json:"family"`             // which parser reads it
	Name     string  `json:"name"`               // the variety or vendor
	Spec     string  `json:"spec,omitempty"`     // a format string, field list or key mapping
	Guessed  string  `json:"guessed,omitempty"`  // a key mapping made from the shapes of values
	Wrapping string  `json:"wrapping,omitempty"` // the JSON or quotes around each line
	Prefixed bool    `json:"prefixed,omitempty"` // by syslog or a container runtime
	Table    Table   `json:"table,omitzero"`
	Columns  Columns `json:"columns,omitzero"`
	// AbsoluteURLs is set for a log whose every URL names its host, as Varnish writes them.
	AbsoluteURLs bool `json:"absoluteURLs,omitempty"`
	// AfterSize is how many whole numbers are known to stand between the size and the referrer. In a line that has more,
	// any of them could be the size.
	AfterSize int `json:"afterSize,omitempty"`
	// Usual has a bit for each optional value that every JSON record had, so that a renamed key is noticed.
	Usual uint32 `json:"usual,omitempty"`
	// InOrder is set for a file that is read from its start, so that a heading or a #Fields line may come midway.
	InOrder bool      `json:"inOrder,omitempty"`
	Zone    string    `json:"zone,omitempty"` // of times that carry no offset
	Dates   DateOrder `json:"dates,omitempty"`
	Note    string    `json:"note,omitempty"` // what the user should know was assumed or not found
}

const (
	commonFamily  = "common"
	patternFamily = "pattern"
	w3cFamily     = "w3c"
	jsonFamily    = "json"
	pairsFamily   = "pairs"
	tableFamily   = "csv"

	custom   = "custom"
	inferred = "inferred"

	inEnvelope = "envelope"
	inQuotes   = "quotes"
)

// hasNames reports whether the format's fields are known by the names in fieldNames, and Spec is a mapping.
func (f Format) hasNames() bool {
	return f.Family == jsonFamily || f.Family == pairsFamily || f.Family == tableFamily
}

// String names the format for a person.
func (f Format) String() string {
	name := f.Name
	if (f.Family == jsonFamily || f.Family == tableFamily) && name != f.Family {
		name += " " + f.Family
	} else if name == inferred {
		name = "a layout found by its shape"
	}
	if f.Prefixed {
		name += " after a syslog or container prefix"
	}
	switch {
	case f.Wrapping == inEnvelope:
		name += " inside json"
	case f.Wrapping == inQuotes:
		name += " in quotes"
	case f.Table.Line > 0:
		name += " inside csv"
	}
	if f.Note != "" {
		name += " (" + f.Note + ")"
	}
	return name
}

// HasHeaders reports whether the file must be read in order from its start.
func (f Format) HasHeaders() bool { return f.Family == w3cFamily || f.InOrder }

// Header returns what the lines after block must know, given what those in it had to: the directives or the
// heading in force, and a table's unfinished row. The result does not alias block. To start in the middle of a
// table that has no headers, pass the LongestRow bytes before that place, from a line's start.
func (f Format) Header(previous, block []byte) []byte {
	if f.Table.Separator != 0 {
		return f.Table.carry(previous, block, f.InOrder)
	}
	if f.HasHeaders() {
		if last := lastFieldsDirective(block); last != nil {
			return bytes.Clone(last)
		}
	}
	return previous
}
