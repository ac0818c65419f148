package accesslog

import (
	"errors"
	"slices"
	"strings"
)

// unwrapDirective returns the format string inside what was pasted from a server's configuration:
// the whole directive, its quoted strings, or their contents.
func unwrapDirective(pasted string) (string, error) {
	pasted = strings.TrimSpace(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(pasted))
	words, closed := configWords(pasted)
	named := len(words) > 0 && slices.Contains([]string{"log_format", "logformat", "customlog"}, strings.ToLower(words[0].text))
	if named && !closed {
		return "", errors.New("a quote in the format is not closed")
	}
	// Without its keyword, a directive still has all its fields inside quotes, and no two quoted
	// strings that are single fields, as the bare format `"%r" "%{Referer}i"` has.
	var spec strings.Builder
	quoted := closed
	for i, word := range words {
		hasField := strings.ContainsAny(word.text, "$%")
		switch {
		case named && i == 1 && strings.EqualFold(words[0].text, "customlog"): // the file
		case word.quote == '"' && spec.Len() > 0 && !named:
			quoted = false
		case word.quote != 0 || named && hasField:
			spec.WriteString(word.text)
		case hasField:
			quoted = false
		}
	}
	if quoted || named {
		pasted = spec.String()
	}
	return strings.TrimSpace(strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\t`, "\t", `\n`, "", `\\`, `\`).Replace(pasted)), nil
}

type configWord struct {
	text  string
	quote byte
}

// configWords splits a directive as Apache and nginx do, and reports whether its quotes are closed.
func configWords(s string) (words []configWord, closed bool) {
	const blanks = " \t\r\n;"
	for s = strings.TrimLeft(s, blanks); s != ""; s = strings.TrimLeft(s, blanks) {
		switch quote := s[0]; quote {
		case '#':
			_, s, _ = strings.Cut(s, "\n")
		case '"', '\'':
			n := 1
			for ; n < len(s) && s[n] != quote; n++ {
				if s[n] == '\\' {
					n++
				}
			}
			if n >= len(s) {
				return words, false
			}
			words, s = append(words, configWord{s[1:n], quote}), s[n+1:]
		default:
			n := strings.IndexAny(s+" ", blanks)
			words, s = append(words, configWord{text: s[:n]}), s[n:]
		}
	}
	return words, true
}
