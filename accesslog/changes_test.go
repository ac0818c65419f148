package accesslog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// detectFile offers a log as intake does, in blocks; a packed one has no tail.
func detectFile(name, log string, packed bool) (Format, error) {
	const headSize = 64 << 10
	file := File{Name: name, Head: []byte(log[:min(len(log), headSize)])}
	if len(log) >= headSize {
		file.Blocks = func(yield func([]byte) bool) {
			for lines := range slices.Chunk(slices.Collect(bytes.Lines([]byte(log))), 1000) {
				if !yield(bytes.Join(lines, nil)) {
					return
				}
			}
		}
		if !packed {
			file.Tail = func() []byte {
				_, tail, _ := strings.Cut(log[len(log)-8000:], "\n")
				return []byte(tail)
			}
		}
	}
	return file.Detect(Options{})
}

func writerNamed(name string) writer {
	return writers[slices.IndexFunc(writers, func(w writer) bool { return w.name == name })]
}

func readFileOf(t *testing.T, log string, packed bool) []result {
	t.Helper()
	f, err := detectFile("site.log", log, packed)
	if err != nil {
		t.Fatal(err)
	}
	return withoutSkipped(scan(t, f, log))
}

func prefixLines(prefix, log string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(log, "\n"), "\n", "\n"+prefix) + "\n"
}

func TestAChangeAfterTheHeadLosesNothing(t *testing.T) {
	for _, c := range [][3]string{
		{"combined", "json"}, {"json", "combined"}, {"combined", "w3c"}, {"w3c", "combined"}, {"combined", "reordered"}, {"caddy", "ltsv"},
		{"combined", "host-last"}, {"combined", "ingress-nginx"}, {"csv", "vhost_combined"}, {"combined", "docker"},
		{"combined", "json", "Oct 10 13:55:36 web1 nginx[7]: "}, {"json", "envoy", "2020-10-10T20:55:36.1Z stdout F "},
	} {
		t.Run(strings.Join(c[:], " "), func(t *testing.T) {
			before, want := writerNamed(c[0]).generate(500)
			after, more := writerNamed(c[1]).generate(100)
			check(t, "requests", readFileOf(t, prefixLines(c[2], before+after), false), append(want, more...))
		})
	}
}

func TestRenamedKeys(t *testing.T) {
	renamed := map[string]string{"time_local": `"a"`, "remote_addr": `"b"`, "request": `"c"`, "status": `"d"`,
		"body_bytes_sent": `"out_len"`, "http_user_agent": `"browser"`, "host": `"site"`}
	w := writerNamed("json")
	before, _ := w.generate(300)
	after, want := w.generate(40)
	for key := range renamed {
		check(t, key, readFileOf(t, before+strings.ReplaceAll(after, `"`+key+`"`, renamed[key]), false)[300:], want)
	}
	// What cannot be told is rejected, and other events are still skipped.
	got := readFileOf(t, before+`{"ts":1602363336,"ip":"192.0.2.1","request":"GET /a HTTP/1.1","a":200,"b":404}`+"\n"+`{"msg":"reloaded","pid":200}`+"\n", false)
	check(t, "fates", got[300:], []result{rejection(unknownKeys)})
}

func TestRequestsBehindAPrefixAreNeverSkipped(t *testing.T) {
	const prefix = "Oct 10 13:55:36 web1 nginx[7]: "
	_, got := read(t, prefixLines(prefix, head+get+"\nreloading\nGET /a -> 200\n"), Options{})
	check(t, "fates", got, []result{plain(nil), rejection(wrongShape)})
}

func TestRequestsAfterManyErrors(t *testing.T) {
	errorLines := strings.Repeat(`2020/10/10 13:55:36 [error] 7#7: *1 open() failed, client: 192.0.2.1, request: "GET /a HTTP/1.1"`+"\n", 5000)
	for _, name := range []string{"combined", "host-last", "json"} {
		log, want := writerNamed(name).generate(30)
		check(t, name, readFileOf(t, errorLines+log, true), want)
	}
	if _, err := detectFile("site.log", errorLines, false); !errors.Is(err, ErrNotAccessLog) {
		t.Errorf("errors alone: %v", err)
	}
	if _, err := detectFile("site.log", errorLines+strings.Repeat("GET /a -> 200\n", 50), false); err == nil || errors.Is(err, ErrNotAccessLog) {
		t.Errorf("requests of no known format after errors: %v", err)
	}
}

func TestHealthChecksSettleNoColumn(t *testing.T) {
	for _, extras := range []string{`"%[1]s" "%[2]s"`, `"%[2]s" "%[1]s"`, `"%[2]s" 0.001 "%[1]s"`} {
		for _, checks := range []int{20, 450, 900, 20_000} {
			var log strings.Builder
			line := func(request, agent, forwarded, host string) string {
				return "10.0.0.7 - -" + at + request + ` "-" "` + agent + `" ` + fmt.Sprintf(extras, forwarded, host) + "\n"
			}
			log.WriteString(strings.Repeat(line(`"GET /healthz HTTP/1.1" 200 2`, "ELB-HealthChecker/2.0", "-", "10.0.1.5"), checks))
			log.WriteString(strings.Repeat(line(get, "A/1", "192.0.2.1", "example.com"), 5))
			got := readFileOf(t, log.String(), true)
			if first, last := got[0], got[len(got)-1]; first.Forwarded != "" || last.Host != "example.com" || last.Forwarded != "192.0.2.1" {
				t.Errorf("%s after %d checks: %+v", extras, checks, last)
			}
		}
	}
}

func TestOtherLogsArePassedOver(t *testing.T) {
	for name, line := range map[string]string{
		"a":                "Mon Oct  6 12:01:00 2025 0 192.0.2.99 100 /var/www/f1.html b _ i r user1 ftps 0 * c",
		"vsftpd.log":       `Mon Oct  6 12:01:00 2025 [pid 7] [ann] OK UPLOAD: Client "192.0.2.9", "/a.html", 200 bytes`,
		"b":                "2025-10-06 12:01:00.123456 [NOTICE] [7] [192.0.2.1:5] File not found [/var/www/a], GET",
		"laravel.log":      "[2025-10-06 12:01:00] production.ERROR: The GET method is not supported",
		"proxy_error_log":  "upstream gone while GET /a",
		"modsec_audit.log": "--a1b2c3d4-A--\n[06/Oct/2025:12:00:05 +0200] x 192.0.2.1 5 10.0.0.1 80\n--a1b2c3d4-B--\nGET /a HTTP/1.1\nHost: a",
		"proftpd.xfer":     `192.0.2.1 UNKNOWN ann [06/Oct/2025:12:00:05 +0200] "RETR a.txt" 226 12`,
		"site-ftp_log":     `192.0.2.1 - ann [06/Oct/2025:12:00:05 +0200] "PUT /home/ann/a" 200 12`,
		"u_ex251006.log":   "#Fields: date time c-ip cs-method cs-uri-stem sc-status\n2025-10-06 10:00:05 192.0.2.1 RETR /a 226",
		"site-bytes_log":   "1759744805 120 .",
		"README.txt":       "Ask the host for older logs.",
		"auth.log":         "Oct  6 12:01:00 web1 sshd[7]: Accepted publickey for ann from 192.0.2.1 port 5",
		"php-fpm.slow.log": "script_filename = /var/www/index.php\n[0x7f] curl_exec() /var/www/a.php:200",
	} {
		if _, err := detectFile("logs/"+name, strings.Repeat(line+"\n", 3), false); !errors.Is(err, ErrNotAccessLog) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, name := range []string{"error-pages.example.log", "site.log", "ftp.example.com-access.log"} {
		if _, err := detectFile(name, strings.Repeat("GET /a -> 200\n", 3), false); err == nil || errors.Is(err, ErrNotAccessLog) {
			t.Errorf("%s, which holds requests: %v", name, err)
		}
	}
}

// A line that a crash or a rotation tore must not pass for one of another format, with other values.
func TestTornLinesAreNotReadAsOtherFormats(t *testing.T) {
	for _, w := range writers {
		log, _ := w.generate(2)
		f, want := read(t, log, Options{Format: w.option})
		lines := strings.Split(strings.TrimPrefix(log, w.header), "\n")
		own, all := new(Scanner), new(Scanner)
		if own.configure(f) != nil || all.configure(f) != nil {
			t.Fatal("the format is unusable")
		}
		all.admitStrays()
		for n := 1; n < len(lines[0]); n++ {
			for _, torn := range []string{lines[0][:n], lines[0][n:], lines[0][:n] + lines[1]} {
				var r Request
				header := f.Header(nil, []byte(w.header))
				own.Reset([]byte(torn), header)
				all.Reset([]byte(torn), header)
				if own.Scan(&r); own.Fate() == Counted || !all.Scan(&r) || all.Fate() != Counted {
					continue
				}
				same := func(w result) bool {
					return r.Time == w.Time && r.Status == w.Status && string(r.URL) == w.URL && string(r.Client) == w.Client
				}
				if !slices.ContainsFunc(want, same) {
					t.Errorf("%s: %q gave %+v", w.name, torn, resultOf(&r, counted))
					n = len(lines[0])
				}
			}
		}
	}
}

func TestAGivenFormatMustFit(t *testing.T) {
	vendors := vendorSamples(t)
	for _, c := range [][2]string{
		{"combined", vendors["kinsta"]},
		{"combined", vendors["envoy"]},
		{`$remote_addr $_ [$time_local] $request_method "$request_uri" $_ $status`, "web1" + vendors["kinsta"][15:strings.IndexByte(vendors["kinsta"], '\n')]},
		{`$remote_addr $time_iso8601 $request_method $request_uri $status`, "192.0.2.1 2020-10-10T20:55:36Z /a GET 200"},
		{`$remote_addr $time_iso8601 $request_method $_ $request_uri $status`, "192.0.2.1 2020-10-10T20:55:36Z GET /a HIT 200"},
		{`$remote_addr $time_iso8601 $request_method $_ $request_uri $status`, "192.0.2.1 2020-10-10T20:55:36Z HIT GET /a 200"},
		{"client=ts", jsonLine + "}"},
	} {
		if f, err := Detect([]byte(c[1]), Options{Format: c[0]}); err == nil {
			t.Errorf("%.60q was read as %s: %+v", c[1], c[0], scan(t, f, c[1])[0])
		}
	}
}

func TestProposals(t *testing.T) {
	for log, want := range map[string]string{
		"192.0.2.1 198.51.100.1 - -" + at + get:                                          `$remote_addr $http_x_forwarded_for $_ $_ [$time_local] "$request" $status $body_bytes_sent`,
		"2020-10-10T20:55:36Z 192.0.2.1 GET /a => 200":                                   `$time_iso8601 $remote_addr $request_method $request_uri $_ $status`,
		`{"a":1602363336,"b":1602363337,"ip":"192.0.2.1","c":"GET /a HTTP/1.1","d":200}`: "time=a,request=c,status=d",
		"client,method,url,status\n192.0.2.1,GET,/a,200":                                 "time=KEY",
	} {
		_, err := Detect([]byte(log), Options{})
		if refusal, ok := errors.AsType[*Refusal](err); !ok || refusal.Proposal != want || !strings.Contains(err.Error(), "logmill inspect") {
			t.Errorf("%q: got %#v, want %q", log, err, want)
		} else if !strings.Contains(want, "KEY") {
			if _, got := read(t, log, Options{Format: want}); got[0].URL != "/a" || got[0].Time != atTime {
				t.Errorf("%q read as proposed: %+v", log, got)
			}
		}
	}
}

// FuzzStrays reaches every parser, and the inference of layouts and keys, by way of a Combined log.
func FuzzStrays(f *testing.F) {
	for _, log := range vendorSamples(f) {
		first, _, _ := strings.Cut(log, "\n")
		f.Add(first)
	}
	for _, layout := range relatives {
		log, _ := writeRelative(layout, 1)
		f.Add(log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		scan(t, combined, log)
		if format, err := Detect([]byte(log), Options{}); err == nil {
			scan(t, format, log)
		}
	})
}

func TestATableThatStartsMidwayIsNamed(t *testing.T) {
	table, rows := writerNamed("csv").generate(50)
	for _, name := range []string{"combined", "json", "w3c", "alb", "ltsv"} {
		before, want := writerNamed(name).generate(600)
		got := readFileOf(t, before+table, false)
		want = append(want, rejection(laterTable))
		for _, row := range rows { // some can be read by their shapes, which tell no response time
			row.Millis, row.Timed = 0, false
			if got[len(want)].Fate != Counted {
				row = rejection(laterTable)
			}
			want = append(want, row)
		}
		check(t, name, got, want)
	}
}

func TestALongLogOfAbsoluteURLs(t *testing.T) {
	log := strings.Repeat(head+`"GET http://example.com/a HTTP/1.1" 200 5 "-" "curl/8"`+"\n", 2000)
	if got := readFileOf(t, log, false); len(got) != 2000 || got[0].Host != "example.com" || got[0].URL != "/a" {
		t.Errorf("%d lines, the first being %v", len(got), got[0])
	}
}
