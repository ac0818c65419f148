package accesslog

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnotherNumberBesideTheSize(t *testing.T) {
	sizes := []int64{1000, 0, 0, 0, 52000}
	write := func(numbers string) string {
		var log strings.Builder
		for i, size := range sizes {
			status := []string{"200", "304", "304", "204", "404"}[i]
			filled := strings.NewReplacer("SIZE", fmt.Sprint(size), "TOTAL", fmt.Sprint(size+300+int64(i)), "STATUS", status).Replace(numbers)
			fmt.Fprintf(&log, `%s"GET /a HTTP/1.1" %s %s "-" "Mozilla/5.0 (X11)"`+"\n", head, status, filled)
		}
		return log.String()
	}
	for _, numbers := range []string{"77 SIZE", "200 SIZE", "0 SIZE", "SIZE 77", "77 0.012 SIZE", "12 11 SIZE"} {
		f, err := Detect([]byte(write(numbers)), Options{})
		if err == nil || !strings.Contains(err.Error(), "could be the size") || !strings.Contains(err.Error(), "pass --format") {
			t.Errorf("%s: read as %s, %v", numbers, f, err)
		}
	}
	for numbers, option := range map[string]string{
		"SIZE 394 TOTAL": "", "SIZE TOTAL": "", "STATUS SIZE": "", "SIZE 0.012": "", "SIZE 77": "combined",
		"77 SIZE": `%h %l %u %t "%r" %>s %I %O "%{Referer}i" "%{User-Agent}i"`,
	} {
		_, requests := read(t, write(numbers), Options{Format: option})
		var got []int64
		for _, r := range requests {
			got = append(got, r.Bytes)
		}
		check(t, numbers, got, sizes)
	}
}

func TestANumberThatJoinsTheSizeMidway(t *testing.T) {
	const (
		combined = head + `"GET /a HTTP/1.1" 200 %s "-" "Mozilla/5.0 (X11)"` + "\n"
		hostNext = head + `"GET /a HTTP/1.1" 200 %s example.com "-" "Mozilla/5.0 (X11)"` + "\n"
		inferred = `[10/Oct/2020:13:55:36 -0700] 192.0.2.1 "GET /a HTTP/1.1" 200 %s "-" "Mozilla/5.0 (X11)"` + "\n"
		barred   = `2020-10-10T13:55:36Z|192.0.2.1|GET /a HTTP/1.1|200|%s|Mozilla/5.0 (X11)` + "\n"
	)
	write := func(layout, numbers string, lines int) (log string, sizes []int64) {
		if layout == barred {
			numbers = strings.ReplaceAll(numbers, " ", "|")
		}
		for i := range int64(lines) {
			sizes = append(sizes, 1000+37*i)
			log += fmt.Sprintf(layout, strings.NewReplacer("SIZE", fmt.Sprint(sizes[i]), "TOTAL", fmt.Sprint(sizes[i]+300)).Replace(numbers))
		}
		return log, sizes
	}
	for _, c := range []struct {
		layout, before, after string
		read                  bool
	}{
		{combined, "SIZE", "77 SIZE", false}, {combined, "SIZE", "0 SIZE", false}, {combined, "SIZE", "- SIZE", false},
		{combined, "SIZE", "SIZE 77", false}, {combined, "SIZE", "77 0.012 SIZE", false}, {combined, "SIZE TOTAL", "77 SIZE TOTAL", false},
		{hostNext, "SIZE", "77 SIZE", false}, {inferred, "SIZE", "77 SIZE", false}, {barred, "SIZE", "77 SIZE", false},
		{combined, "SIZE", "200 SIZE", true}, {combined, "SIZE", "SIZE TOTAL", true}, {combined, "SIZE", "SIZE 0.012", true},
		{combined, "SIZE TOTAL", "SIZE", true},
	} {
		for _, start := range []int{600, 1000} { // the change lies in the head, and past it
			before, want := write(c.layout, c.before, start)
			after, more := write(c.layout, c.after, 150)
			if c.read {
				want = append(want, more...)
			}
			var got []int64
			for _, r := range readFileOf(t, before+after, false) {
				if r.Fate == Counted {
					got = append(got, r.Bytes)
				} else if r.Reason != reasons[unclearSize] {
					t.Fatalf("%v: a line is rejected as %q", c, r.Reason)
				}
			}
			check(t, fmt.Sprint(c, start), got, want)
		}
	}
}
