package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	commonLayout = "02/Jan/2006:15:04:05 -0700"
	epochLayout  = "epoch"
	wordLayout   = epochLayout + "word" // one word of a time in any spelling that the clock knows
)

// variables lists nginx's names for each role, the preferred first. Apache's directives and
// request headers are looked up under these names too.
var variables = [roleCount][]string{
	roleClient:    {"remote_addr", "realip_remote_addr", "proxy_protocol_addr"},
	roleForwarded: {"http_x_forwarded_for", "proxy_add_x_forwarded_for", "http_cf_connecting_ip", "http_true_client_ip", "http_x_real_ip"},
	roleHost:      {"host", "server_name", "http_host"},
	roleMethod:    {"request_method"},
	roleURL:       {"request_uri"},
	rolePath:      {"uri", "document_uri"},
	roleQuery:     {"args", "query_string"},
	roleRequest:   {"request"},
	roleReferrer:  {"http_referer", "http_referrer"},
	roleAgent:     {"http_user_agent"},
	roleTime:      {"time_iso8601", "time_local", "msec", "_zoneless", "time"},
	roleStatus:    {"status", "original_status"},
	roleSize:      {"body_bytes_sent", "bytes_sent"},
	roleDuration:  {"_timers"},
	roleOther:     {"_other"},
}

var apacheDirectives = map[byte]string{
	'h': "remote_addr", 'a': "remote_addr", 'V': "host", 'v': "server_name", 'm': "request_method", 'U': "uri",
	'q': "args", 'r': "request", 's': "original_status", 'b': "body_bytes_sent", 'B': "body_bytes_sent", 'O': "bytes_sent",
}

// otherApacheDirectives are valid, and of no use here.
const otherApacheDirectives = "ACFHILPRSXcefklnopux"

var timeLayouts = map[string]string{"time_iso8601": "2006-01-02T15:04:05-07:00", "time_local": commonLayout, "msec": epochLayout,
	"_zoneless": "02/Jan/2006:15:04:05", "time": wordLayout}

func variable(written, name string) piece {
	p := piece{name: written, layout: timeLayouts[name]}
	for r, names := range variables {
		if rank := slices.Index(names, name); rank >= 0 {
			p.role, p.rank = role(r), rank
		}
	}
	// Response times go by the names that keys have, if those say their unit. A finer unit is preferred.
	if f := lookUpField(name); f.role == roleDuration && f.unit != noUnit || f.role == roleWait || f.role == roleTransfer {
		p.role, p.unit, p.rank = f.role, f.unit, -int(f.unit)
	}
	p.list = p.role == roleForwarded || strings.HasPrefix(name, "upstream_")
	p.spaced = p.role == roleAgent || p.role == roleReferrer || p.role == rolePath
	return p
}

func isNginx(spec string) bool {
	for _, after := range strings.Split(spec, "$")[1:] {
		if after != "" && (isLetter(after[0]) || after[0] == '_' || after[0] == '{') {
			return true
		}
	}
	return false
}

func readNginx(spec string) ([]piece, error) {
	pieces := make([]piece, 1)
	for {
		literal, rest, found := strings.Cut(spec, "$")
		pieces[len(pieces)-1].literal = literal
		if !found {
			return pieces, nil
		}
		var name string
		if strings.HasPrefix(rest, "{") {
			name, spec, found = strings.Cut(rest[1:], "}")
			if !found {
				return nil, errors.New("a ${ in the format is not closed")
			}
		} else {
			n := 0
			for n < len(rest) && isNameByte(rest[n]) {
				n++
			}
			name, spec = rest[:n], rest[n:]
		}
		if name == "" {
			return nil, errors.New("a $ in the format has no name after it")
		}
		pieces = append(pieces, variable("$"+name, strings.ToLower(name)))
	}
}

func readApache(spec string) ([]piece, error) {
	pieces := make([]piece, 1)
	for {
		last := &pieces[len(pieces)-1]
		literal, directive, found := strings.Cut(spec, "%")
		last.literal += literal
		if !found {
			return pieces, nil
		}
		const modifiers = "<>!,0123456789"
		var argument string
		rest := strings.TrimLeft(directive, modifiers)
		if strings.HasPrefix(rest, "{") {
			argument, rest, _ = strings.Cut(rest[1:], "}")
			rest = strings.TrimLeft(rest, modifiers)
		}
		if rest == "" {
			return nil, fmt.Errorf("the format ends inside %%%s", directive)
		}
		letter := rest[0]
		spec = rest[1:]
		if strings.HasPrefix(rest, "^ti") || strings.HasPrefix(rest, "^to") || strings.HasPrefix(rest, "^FB") {
			letter, spec = 'n', rest[3:]
		}
		written := "%" + directive[:len(directive)-len(spec)]
		switch name := apacheDirectives[letter]; {
		case letter == '%':
			last.literal += "%"
		case letter == 't' && argument == "":
			last.literal += "["
			pieces = append(pieces, piece{name: written, role: roleTime, layout: commonLayout, literal: "]"})
		case letter == 't':
			layout, err := strftimeLayout(argument)
			if err != nil {
				return nil, err
			}
			pieces = append(pieces, piece{name: written, role: roleTime, layout: layout})
		case letter == 'D':
			pieces = append(pieces, variable(written, "duration_us"))
		case letter == 'T':
			pieces = append(pieces, variable(written, "duration_"+cmp.Or(argument, "s")))
		case letter == 'i':
			pieces = append(pieces, variable(written, "http_"+strings.ReplaceAll(strings.ToLower(argument), "-", "_")))
		case letter == 's' && strings.Contains(written, ">"):
			pieces = append(pieces, variable(written, "status"))
		case name == "remote_addr" && argument == "c":
			pieces = append(pieces, variable(written, "realip_remote_addr"))
		case name != "" || strings.IndexByte(otherApacheDirectives, letter) >= 0:
			pieces = append(pieces, variable(written, name))
		default:
			return nil, fmt.Errorf("%s is not a directive of Apache's LogFormat", written)
		}
	}
}

var strftimeParts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'b': "Jan", 'h': "Jan", 'B': "January", 'd': "02", 'e': "_2", 'j': "002",
	'a': "Mon", 'A': "Monday", 'H': "15", 'I': "03", 'p': "PM", 'M': "04", 'S': "05", 'z': "-0700", 'Z': "MST",
	'F': "2006-01-02", 'D': "01/02/06", 'T': "15:04:05", 'R': "15:04", 's': epochLayout, '%': "%",
}

// strftimeLayout translates the argument of %{...}t for package time.
func strftimeLayout(format string) (string, error) {
	format = strings.TrimPrefix(strings.TrimPrefix(format, "begin:"), "end:")
	switch format {
	case "sec", "msec", "usec":
		return epochLayout, nil
	case "msec_frac":
		return "000", nil
	case "usec_frac":
		return "000000", nil
	}
	var layout strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		layout.WriteString(literal)
		if !found {
			return layout.String(), nil
		}
		if rest == "" || strftimeParts[rest[0]] == "" {
			return "", fmt.Errorf("cannot read a time written with %%%.1s", rest)
		}
		layout.WriteString(strftimeParts[rest[0]])
		format = rest[1:]
	}
}
