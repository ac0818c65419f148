package accesslog

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	errorLog = "an error log"
	ftpLog   = "an FTP log"
)

// signatures identify files by their first bytes. Some, such as a script that quotes a request, have lines
// that would pass for requests.
var signatures = []struct{ magic, what string }{
	{"%PDF-", "a PDF document"},
	{"SQLite format", "a database"},
	{"#!/", "a script"},
}

// isOutput knows logmill's Parquet, CSV and metrics files, and an extract in JSON lines, which would
// otherwise be read as a log and so count its requests again.
func isOutput(sample []byte) bool {
	first, _, _ := bytes.Cut(sample, []byte{'\n'})
	return hasPrefix(first, "PAR1") || hasPrefix(first, byteOrderMark+"site,") || hasPrefix(first, "site,") && contains(first, ",crawler,") || hasPrefix(first, "# HELP logmill_") ||
		hasPrefix(first, `{"site":"`) && contains(first, `","crawler":"`) && contains(first, `","verification":"`)
}

func checkSignature(sample []byte) error {
	if isOutput(sample) {
		return ErrIsOutput
	}
	for _, s := range signatures {
		if hasPrefix(sample, s.magic) {
			return fmt.Errorf("%w: it is %s", ErrNotAccessLog, s.what)
		}
	}
	start := sample[leadingJunk(sample):]
	if len(start) > 1 && start[0] == '<' && (isLetter(start[1]) || start[1] == '!' || start[1] == '?') {
		return fmt.Errorf("%w: it is HTML, XML or other markup", ErrNotAccessLog)
	}
	if hasPrefix(start, "#Software: Microsoft HTTP API") && contains(sample, " s-reason") {
		return fmt.Errorf("%w: it is an error log", ErrNotAccessLog)
	}
	return nil
}

// describeOther says what a file in which no request was found plainly is, or returns "".
func describeOther(sample, first []byte) string {
	if isBinary(sample[leadingJunk(sample):]) {
		return "binary"
	}
	lines, messages, transfers, requests := 0, 0, 0, 0
	for text := range bytes.Lines(sample) {
		text = trimLine(text)
		lines++
		switch {
		case isTransfer(text):
			transfers++
		case isServerMessage(text) || namesLevel(text):
			messages++
		case looksLikeRequest(text):
			requests++
		}
	}
	word, rest := nextWord(first)
	name := strings.ToLower(string(word))
	switch {
	case transfers*2 > lines:
		return ftpLog
	case requests*2 > lines || requests > messages:
		return ""
	case isServerMessage(first) || namesLevel(first) || messages*4 > lines:
		return errorLog
	case slices.ContainsFunc([]string{"user-agent:", "sitemap:", "disallow:", "allow:"}, func(s string) bool { return strings.HasPrefix(name, s) }):
		return "a robots.txt"
	case slices.Contains([]string{"logformat", "log_format", "customlog", "rewriteengine", "serverroot", "servername", "listen", "options"}, name):
		return "a configuration file"
	case mentionsRequests(sample):
		return ""
	case string(first) == "{" || string(first) == "[":
		return "a JSON document"
	case len(bytes.TrimSpace(sample)) < 8 && number(first) >= 0:
		return "a process number"
	case isSetting(first, word, rest):
		return "a configuration file"
	}
	return ""
}

// isTransfer knows the lines of xferlog, and those of vsftpd, ProFTPD and Pure-FTPd.
func isTransfer(text []byte) bool {
	if len(text) > 24 && text[3] == ' ' && text[7] == ' ' && text[13] == ':' && countDigits(text[20:]) == 4 &&
		(contains(text, " a _ ") || contains(text, " b _ ") || contains(text, " [pid ")) {
		return true
	}
	return slices.ContainsFunc([]string{"ftpd", `"STOR `, `"RETR `, `"USER `, `"PASS `, `"LIST`}, func(s string) bool { return contains(text, s) })
}

// namesLevel reports whether a line starts as a message does, with a level such as ERROR or [warn].
func namesLevel(text []byte) bool {
	const within = 100
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(text[:min(len(text), within)]), func(c rune) bool { return strings.ContainsRune(" \t[]():.,=\"", c) }) {
		if slices.Contains(levels, string(word)) {
			return true
		}
	}
	return false
}

var levels = strings.Fields("error warn warning notice crit critical fatal alert emerg severe debug exception traceback")

// These words in a file's name tell what it is, if its lines do not.
var (
	errorWords = strings.Fields("error errors errorlog err stderr audit modsec slow slowlog debug")
	ftpWords   = strings.Fields("xferlog ftpxferlog ftp ftpd ftplog vsftpd proftpd pureftpd")
	sideWords  = strings.Fields("readme bytes offsetftpbytes logrotate awstats webalizer")
)

func (file File) nameWords() []string {
	return strings.FieldsFunc(strings.ToLower(path.Base(filepath.ToSlash(file.Name))), func(c rune) bool { return c < 'a' || c > 'z' })
}

func (file File) isNamedAccess() bool { return slices.Contains(file.nameWords(), "access") }

// isNamed reports whether the file's name has one of the words, and not "access".
func (file File) isNamed(words ...string) bool {
	return slices.ContainsFunc(file.nameWords(), func(word string) bool { return slices.Contains(words, word) }) && !file.isNamedAccess()
}

// describe says what a file of no known format is, by its name or for having dated lines with nothing of a request.
func (file File) describe() string {
	lines, requests, signs, dated := 0, 0, 0, 0
	for text := range bytes.Lines(file.Head) {
		lines++
		requests += count(looksLikeRequest(text))
		signs += count(mentionsRequests(text) || hasWord(text, isUsualStatus) && contains(text, "/") && hasWord(text, endsInAddress))
		dated += count(timeOfDay.Match(text[:min(len(text), 48)]))
	}
	switch {
	case requests*2 > lines || file.isNamedAccess():
		return ""
	case file.isNamed(errorWords...):
		return errorLog
	case file.isNamed(ftpWords...):
		return ftpLog
	case file.isNamed(sideWords...):
		return "a note, a count of bytes or another program's state"
	case signs == 0 && dated*4 > lines && lines > 1:
		return "a log of other messages"
	}
	return ""
}

var timeOfDay = regexp.MustCompile(`\d\d:\d\d:\d\d`)

// isSetting knows "name value;", "name {", "[section]" and "name = value".
func isSetting(line, word, rest []byte) bool {
	last := line[len(line)-1]
	return (last == ';' || last == '{') && (isLetter(line[0]) || line[0] == '/') && len(line) < 120 ||
		line[0] == '[' && last == ']' && len(rest) == 0 && isLetter(line[1]) ||
		isLetter(word[0]) && hasPrefix(rest, " = ")
}

func mentionsRequests(sample []byte) bool {
	return slices.ContainsFunc([]string{"GET", "POST", "HEAD", "HTTP/", "Mozilla/"}, func(s string) bool { return contains(sample, s) })
}

// isBinary reports whether more than one byte in fifty is a control that text does not use.
func isBinary(b []byte) bool {
	b = b[:min(len(b), 4096)]
	controls := 0
	for _, c := range b {
		if c < '\t' || c > '\r' && c < ' ' && c != 0x1b {
			controls++
		}
	}
	return controls*50 > len(b)
}
