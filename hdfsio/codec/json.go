package codec

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
)

// listKeys hold the records in the documents that services export, and outerKeys lead to those.
var (
	listKeys  = []string{"records", "Records", "logEvents", "logRecords", "hits", "events", "results", "result", "data", "items", "entries", "logs"}
	outerKeys = []string{"resourceLogs", "scopeLogs"}

	firstList   = regexp.MustCompile(`^\{\s*"(events|results?|data|items|entries|logs)"\s*:\s*\[\s*\{|"([rR]ecords|logEvents|hits|resourceLogs)"\s*:\s*\[\s*\{`)
	anyList     = regexp.MustCompile(`"([rR]ecords|logEvents|hits|resourceLogs|events|results?|data|items|entries|logs)"\s*:\s*\[\s*\{`)
	attributes  = regexp.MustCompile(`"attributes"\s*:\s*\[\s*\{\s*"key"`)
	requestSign = regexp.MustCompile(`"(GET|POST|HEAD)\b|Mozilla/`)
)

const byteOrderMark = "\xef\xbb\xbf"

// sniffJSON reports whether a text is JSON that holds requests, but not one flat record a line, and whether
// its objects are documents that list records.
func sniffJSON(head []byte) (unfold, documents bool) {
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte(byteOrderMark)))
	if len(head) < 2 || head[0] != '{' && head[0] != '[' {
		return false, false
	}
	if head[0] == '[' {
		return bytes.HasPrefix(bytes.TrimSpace(head[1:]), []byte("{")) && requestSign.Match(head), false
	}
	indented := head[1] == '\n' || head[1] == '\r'
	if !indented && !bytes.Contains(head, []byte("[{")) && !bytes.Contains(head, []byte("[ {")) { // as most logs go no further
		return false, false
	}
	sign := requestSign.FindIndex(head)
	if sign == nil {
		documents = bytes.HasPrefix(head, []byte(`{"resourceLogs"`)) // whose first request may come late
		return documents, documents
	}
	first := head
	if !indented {
		first, _, _ = bytes.Cut(head, []byte{'\n'})
	}
	lead := first[:min(sign[0], len(first))]
	documents = firstList.Match(lead) || indented && anyList.Match(lead)
	return documents || indented || attributes.Match(first) && bytes.Contains(first, []byte("imeUnixNano")), documents
}

// longestValue bounds a record, or anything else in a document that is not a list of records.
const longestValue = 4 << 20

var errLongValue = errors.New("a value in it is over 4 MiB")

// unfolder turns JSON arrays, indented records and documents into one record a line.
type unfolder struct {
	input   io.Reader
	left    int // how many more bytes the current value may take
	decoder *json.Decoder
	open    []frame
	out     bytes.Buffer
}

// frame is an array or a document that the decoder is inside.
type frame struct {
	array   bool
	outer   bool                       // its objects are documents
	members map[string]json.RawMessage // of a document in which no list has been found, which is then a record
	size    int                        // the bytes in members
}

// deepestDocument bounds the nesting around records.
const deepestDocument = 16

func newUnfolder(input *bufio.Reader) *unfolder {
	u := &unfolder{input: input}
	head, _ := input.Peek(HeadSize) // the next read returns any error again
	_, documents := sniffJSON(head)
	if bytes.HasPrefix(head, []byte(byteOrderMark)) {
		head = head[len(byteOrderMark):]
		_, _ = input.Discard(len(byteOrderMark))
	}
	u.decoder = json.NewDecoder(readerFunc(func(p []byte) (int, error) {
		if u.left <= 0 {
			return 0, errLongValue
		}
		n, err := u.input.Read(p)
		u.left -= n
		return n, err
	}))
	u.decoder.UseNumber()
	u.open = []frame{{array: true, outer: documents || bytes.HasPrefix(bytes.TrimSpace(head), []byte("["))}}
	return u
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (u *unfolder) Read(p []byte) (int, error) {
	for u.out.Len() == 0 {
		u.left = longestValue
		if err := u.step(); errors.Is(err, io.EOF) && len(u.open) > 1 {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		}
	}
	return u.out.Read(p)
}

// step takes the next element or member of the innermost frame, or closes that.
func (u *unfolder) step() error {
	top := &u.open[len(u.open)-1]
	if len(u.open) > 1 && !u.decoder.More() {
		_, err := u.decoder.Token()
		if err != nil {
			return err
		}
		u.open = u.open[:len(u.open)-1]
		if len(top.members) == 0 {
			return nil
		}
		record, _ := json.Marshal(top.members) // they have been decoded
		return u.write(record)
	}
	var key string
	if !top.array {
		token, err := u.decoder.Token()
		if err != nil {
			return err
		}
		key, _ = token.(string)
	}
	if outer := slices.Contains(outerKeys, key); top.array && top.outer || outer || slices.Contains(listKeys, key) {
		return u.enter(top, outer)
	}
	var value json.RawMessage
	if err := u.decoder.Decode(&value); err != nil {
		return err
	} else if top.array {
		return u.write(value)
	}
	if top.members != nil && top.size < longestValue {
		top.members[key], top.size = value, top.size+len(key)+len(value)
	}
	return nil
}

// enter goes into an array or a document, and passes anything else.
func (u *unfolder) enter(parent *frame, outer bool) error {
	token, err := u.decoder.Token()
	delimiter, opens := token.(json.Delim)
	if err != nil || !opens {
		return err
	} else if len(u.open) > deepestDocument {
		return errors.New("its records are nested too deeply")
	}
	inner := frame{array: delimiter == '[', outer: outer}
	parent.members = nil
	if len(u.open) == 1 && !inner.array {
		inner.members = map[string]json.RawMessage{}
	}
	u.open = append(u.open, inner)
	return nil
}

func (u *unfolder) write(record []byte) error {
	if bytes.Contains(record, []byte(`"key"`)) && attributes.Match(record) {
		record = flattenAttributes(record)
	}
	err := json.Compact(&u.out, record)
	u.out.WriteByte('\n')
	return err
}

// flattenAttributes gives an OpenTelemetry record's attributes their names as keys.
func flattenAttributes(record []byte) []byte {
	var in struct {
		TimeUnixNano, ObservedTimeUnixNano json.RawMessage
		Body                               struct{ StringValue json.RawMessage }
		Attributes                         []struct {
			Key   string
			Value map[string]json.RawMessage // of one member, named for its type
		}
	}
	if json.Unmarshal(record, &in) != nil || in.TimeUnixNano == nil && in.ObservedTimeUnixNano == nil {
		return record
	}
	out := map[string]json.RawMessage{"timestamp": in.TimeUnixNano, "body": in.Body.StringValue}
	if in.TimeUnixNano == nil {
		out["timestamp"] = in.ObservedTimeUnixNano
	}
	for _, attribute := range in.Attributes {
		for _, name := range []string{"stringValue", "intValue", "doubleValue"} {
			if value, found := attribute.Value[name]; found {
				out[attribute.Key] = value
			}
		}
	}
	flat, _ := json.Marshal(out) // they have been decoded
	return flat
}
