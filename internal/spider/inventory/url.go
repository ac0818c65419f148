package inventory

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// MaxURL is the length of the longest URL that is kept, a little above what servers accept by default.
const MaxURL = 8 << 10

var dropBreaks = strings.NewReplacer("\t", "", "\r", "", "\n", "")

// Resolve turns a link on the page at base, or with a nil base a whole URL, into its one spelling:
// lower-case ASCII host, no default port, dot segments, user name or fragment, and escapes as in [Escape].
// Only http and https URLs have one.
func Resolve(base *url.URL, link string) (*url.URL, error) {
	link, _, _ = strings.Cut(dropBreaks.Replace(strings.TrimSpace(link)), "#")
	u, err := url.Parse(Escape(link))
	if err != nil {
		return nil, errors.Unwrap(err) // without the link, which callers name themselves
	}
	if base == nil {
		base = &url.URL{}
	}
	u = base.ResolveReference(u)
	defaultPort, ok := map[string]int{"http": 80, "https": 443}[u.Scheme]
	if !ok || u.Hostname() == "" {
		return nil, errors.New("not a whole http:// or https:// URL")
	}
	u.Host, err = normalHost(u, defaultPort)
	if err != nil {
		return nil, err
	}
	u.User, u.ForceQuery = nil, false
	if u.Path == "" {
		u.Path = "/"
	}
	if len(u.String()) > MaxURL {
		return nil, fmt.Errorf("longer than %d bytes", MaxURL)
	}
	return u, nil
}

func normalHost(u *url.URL, defaultPort int) (string, error) {
	host, err := idna.Punycode.ToASCII(strings.ToLower(u.Hostname()))
	if strings.HasPrefix(u.Host, "[") {
		host = "[" + strings.ToLower(u.Hostname()) + "]"
	} else if err != nil || host == "" || strings.ContainsAny(host, ":%") {
		return "", fmt.Errorf("bad host name %q", u.Hostname())
	}
	if u.Port() == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil {
		return "", fmt.Errorf("bad port %q", u.Port())
	}
	if int(port) == defaultPort {
		return host, nil
	}
	return host + ":" + strconv.Itoa(int(port)), nil
}

// The classes of byte in a URL.
const (
	mustEscape = iota
	unreserved
	reserved
)

var classOf = func() (class [256]uint8) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~" {
		class[c] = unreserved
	}
	for _, c := range ":/?#[]@!$&'()*+,;=" {
		class[c] = reserved
	}
	return class
}()

// Escape gives a URL or a part of one the escapes of RFC 3986: none for letters, digits and "-._~",
// upper-case ones for what cannot stand in a URL, and the reserved characters as they came.
func Escape(s string) string {
	const digits = "0123456789ABCDEF"
	plain := 0
	for plain < len(s) && classOf[s[plain]] != mustEscape {
		plain++
	}
	if plain == len(s) {
		return s
	}
	out := []byte(s[:plain])
	for i := plain; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if value, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped = byte(value), true
				i += 2
			}
		}
		if classOf[c] == unreserved || classOf[c] == reserved && !escaped {
			out = append(out, c)
		} else {
			out = append(out, '%', digits[c>>4], digits[c&15])
		}
	}
	return string(out)
}
