package crawler

import "bytes"

// HasContact reports whether an agent gives a URL or a mail address at which to reach its operator.
func HasContact(agent []byte) bool { return contactHost(agent) != nil }

// contactHost returns the host name of the first URL or mail address in agent, or nil.
func contactHost(agent []byte) []byte {
	for i := 0; ; i++ {
		dot := bytes.IndexByte(agent[i:], '.')
		if dot < 0 {
			return nil
		}
		i += dot
		if i+2 >= len(agent) || !isLetter(agent[i+1]) && !isLetter(agent[i+2]) {
			continue // most dots are in versions
		}
		start, end := i, i
		for start > 0 && isHostByte(agent[start-1]) {
			start--
		}
		for end < len(agent) && isHostByte(agent[end]) {
			end++
		}
		if host := bytes.TrimRight(agent[start:end], ".-"); start < i && isContactHost(agent[:start], host, agent[end:]) {
			return host
		}
		i = end - 1
	}
}

// isContactHost reports whether host, between before and after, is written as part of a URL or mail address.
func isContactHost(before, host, after []byte) bool {
	top := host[bytes.LastIndexByte(host, '.')+1:]
	if len(top) < 2 || len(top) == len(host) || !isLetter(top[0]) || !isLetter(top[1]) {
		return false
	}
	for _, lead := range [...]string{"://", "@", "(at)", "[at]"} {
		if len(before) >= len(lead) && string(before[len(before)-len(lead):]) == lead {
			return true
		}
	}
	hasPath := len(top) <= 3 && len(after) > 2 && after[0] == '/' && isLetter(after[1]) && isLetter(after[2])
	return len(host) > 4 && bytes.EqualFold(host[:4], []byte("www.")) || hasPath && !bytes.HasPrefix(host, []byte("com."))
}

// isContactWord reports whether a folded word is, or starts, a URL or mail address.
func isContactWord(word []byte) bool {
	return bytes.Contains(word, []byte("://")) || bytes.HasPrefix(word, []byte("www.")) || bytes.IndexByte(word, '@') >= 0
}

func isHostByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '-' || b == '.' }

func isWordBreak(b byte) bool {
	switch b {
	case ' ', ';', ',', '(', ')', '[', ']', '<', '>', '|', '"':
		return true
	}
	return false
}
