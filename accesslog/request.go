// Package accesslog turns the lines of web access logs into Requests.
//
// Detect names a file's Format from its first bytes, and a Scanner reads blocks of whole lines in
// that format. What a line yields depends only on the line, the Format and the header in force, so
// a file may be cut into blocks at any newline and read in parallel.
package accesslog

// Request is one HTTP request. Its slices are borrowed until the next Scan. A field that the log
// lacks, or logs as "-", is empty. Text may be invalid UTF-8.
type Request struct {
	Client    []byte // the peer as logged, perhaps with a port
	Forwarded []byte // X-Forwarded-For as logged
	Host      []byte // the virtual host, in lower case and without a port
	Method    []byte // empty when what the client sent was not HTTP
	URL       []byte // path and query
	Referrer  []byte
	Agent     []byte
	Time      int64 // Unix seconds
	Status    int   // 0 when the log records none
	Bytes     int64 // from 0 to just under 10 TB
	Millis    int32 // the response time, rounded to the nearest millisecond
	Timed     bool  // false when the line gives no response time
}

// Fate is what became of a line.
type Fate uint8

// Every line has exactly one of these fates.
const (
	Counted  Fate = iota // a request
	Skipped              // blank, a comment, or a record of something other than a request
	Rejected             // damaged, or in another format
)

// verdict is a Fate, with Rejected divided by reason.
type verdict uint8

const (
	counted verdict = iota
	skipped
	wrongShape
	badTime
	badClient
	badStatus
	badSize
	unclearSize
	badJSON
	wrongFieldCount
	noFields
	badRequest
	unknownKeys
	severalRequests
	openQuote
	otherColumns
	laterTable
	missingKey  // a JSON record lacks a key that the others had; it counts once it has been searched for the value
	otherRecord // a record with no request; it is skipped unless the line looks like one
)

var reasons = [...]string{
	wrongShape:      "not in the log's format",
	badTime:         "bad date or time",
	badClient:       "unclear client",
	badStatus:       "bad or missing status",
	badSize:         "bad or missing size",
	unclearSize:     "more than one number could be the size",
	laterTable:      "a table starts midway, and needs a file of its own",
	badJSON:         "malformed JSON",
	wrongFieldCount: "wrong number of fields",
	noFields:        "no usable #Fields line",
	badRequest:      "unclear method or URL",
	unknownKeys:     "a request under unknown keys",
	severalRequests: "several requests in one line",
	openQuote:       "a quote that is not closed",
	otherColumns:    "a header with other columns",
	missingKey:      "a request under unknown keys",
	otherRecord:     "a request under unknown keys",
}
