package judge

import (
	"strconv"
	"strings"
)

// because gives a reason. Each verb of the format takes a string, an int32, an int64 or an amount. On a real site many
// visitors are accused, and package fmt would take a tenth of a run.
func (t *trial) because(format string, values ...any) {
	if len(t.reasons) > 0 {
		t.reasons = append(t.reasons, "; "...)
	}
	for _, value := range values {
		before, rest, _ := strings.Cut(format, "%")
		t.reasons, format = append(t.reasons, before...), rest[1:]
		switch value := value.(type) {
		case string:
			t.reasons = append(t.reasons, value...)
		case int32:
			t.reasons = strconv.AppendInt(t.reasons, int64(value), 10)
		case int64:
			t.reasons = strconv.AppendInt(t.reasons, value, 10)
		case amount:
			t.reasons = value.appendTo(t.reasons)
		}
	}
	t.accused, t.reasons = true, append(t.reasons, format...)
}

// amount is a number of things, behind some words. The zero value says nothing.
type amount struct {
	lead  string
	n     int64
	thing string
}

func (a amount) appendTo(text []byte) []byte {
	switch {
	case a.thing == "":
		return text
	case a.n == 1 && a.thing == "time":
		return append(text, "once"...)
	}
	text = append(append(strconv.AppendInt(append(text, a.lead...), a.n, 10), ' '), a.thing...)
	if a.n != 1 {
		text = append(text, 's')
	}
	return text
}

func count(n int64, thing string) amount { return amount{"", n, thing} }

// within is the time from the visitor's first request to its last.
func within(v *Visitor) amount {
	switch seconds := v.seconds(); {
	case v.Requests == 1:
		return amount{}
	case seconds < 120:
		return amount{" in ", seconds + 1, "second"}
	case seconds < 2*3600:
		return amount{" in ", seconds/60 + 1, "minute"}
	default:
		return amount{" in ", seconds/3600 + 1, "hour"}
	}
}
