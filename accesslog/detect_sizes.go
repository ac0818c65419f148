package accesslog

import "bytes"

// leastHeaders is the fewest bytes that a response's headers are taken to have.
const leastHeaders = 64

// anyNumber is Format.AfterSize where the size is known, or on trial assumed, to come first.
const anyNumber = mostTokens

// sizeEvidence studies the lines that have several whole numbers between the status and the referrer or agent.
// Servers put the bytes received, a time or another status on either side of the size, so its place proves nothing.
type sizeEvidence struct {
	lines       int
	most        int    // the most numbers that a line has
	afterStatus int    // lines whose first number repeats the status, and was passed over
	passedOver  int    // all lines whose first number was
	first, gap  extent // of the first number, and of how far the last exceeds it
}

// extent is the least and the most of some numbers.
type extent struct{ least, most int64 }

func (e extent) with(n int64) extent { return extent{min(e.least, n), max(e.most, n)} }

func (e extent) width() int64 { return e.most - e.least }

func (e *sizeEvidence) add(text []byte, r *Request) {
	numbers := numbersAfterStatus(text, r)
	if len(numbers) < 2 {
		return
	}
	first := numbers[0]
	gap := numbers[len(numbers)-1] - first
	if e.lines == 0 {
		e.first, e.gap = extent{first, first}, extent{gap, gap}
	}
	e.lines, e.most = e.lines+1, max(e.most, len(numbers))
	e.first, e.gap = e.first.with(first), e.gap.with(gap)
	e.passedOver += count(r.Bytes != first)
	e.afterStatus += count(r.Bytes != first && first == int64(r.Status))
}

// isAmbiguous reports whether the values leave open which number is the size. They settle it where the first is
// the status again, or where the last follows the first at the distance of the headers, as a total does a body.
func (e *sizeEvidence) isAmbiguous(counted int) bool {
	return e.lines*4 > counted && !e.firstIsBody() && e.afterStatus*2 <= e.lines
}

func (e *sizeEvidence) firstIsBody() bool {
	return e.passedOver == 0 && e.gap.least >= 0 && e.gap.most >= leastHeaders && e.gap.width()*2 < e.first.width()
}

// afterSize returns how many numbers the values show to follow the size.
func (e *sizeEvidence) afterSize() int {
	if !e.firstIsBody() {
		return 0
	}
	return e.most - 1
}

// hasClearSize judges one line that was read by its shape, of which only a repeated status tells anything.
func hasClearSize(text []byte, r *Request, afterSize int) bool {
	numbers := numbersAfterStatus(text, r)
	return len(numbers) <= 1+afterSize || len(numbers) == 2 && numbers[0] == int64(r.Status)
}

// numbersAfterStatus returns the whole numbers between a line's status and its headers, if one comes first.
func numbersAfterStatus(text []byte, r *Request) (numbers []int64) {
	headers := r.Agent
	if len(headers) == 0 {
		headers = []byte(`"-`)
	}
	found := false
	for word := range bytes.FieldsFuncSeq(text[:max(bytes.LastIndex(text, headers), 0)], isSeparator) {
		value := unquote(word)
		n, isNumber := parseSize(value)
		isNumber = isNumber && (len(undash(value)) > 0 || found && numbers == nil && r.Bytes == 0) // a "-" that was taken for the size
		switch {
		case !found:
			found = isNumber && n == int64(r.Status)
		case isNumber:
			numbers = append(numbers, n)
		case len(numbers) == 0 || contains(word, `"`):
			return numbers
		}
	}
	return numbers
}

func isSeparator(c rune) bool { return c <= ' ' || c == '|' || c == ';' || c == ',' }
