//go:build services

package web

import (
	"archive/tar"
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	kit "logmill/internal/report/reporttest"
	"logmill/internal/testkit"
)

const errorLog = "2026/03/02 10:00:00 [error] 7#7: *1 open() \"/srv/x\" failed (2: No such file or directory)\n" +
	"2026/03/02 10:00:01 [notice] 7#7: signal process started\n"

// choose opens a server's upload page and picks some files.
func (b *tab) choose(server string, paths ...string) {
	b.t.Helper()
	b.open(server + "/upload")
	b.do(chromedp.SetUploadFiles(chromedp.ID("files"), paths))
}

// send sends the chosen files and waits for the result.
func (b *tab) send() {
	b.t.Helper()
	b.click("#send")
	b.want(`!document.querySelector("#send").disabled && document.querySelector("#report:not([hidden]), #problem:not([hidden])") != null`, "true")
}

func (b *tab) upload(server string, paths ...string) {
	b.t.Helper()
	b.choose(server, paths...)
	b.send()
}

func TestBrowsersKeepTheirOwnUploads(t *testing.T) {
	s, a, b := startWithoutFolder(t), newTab(t), newTab(t)
	s.running.TryAcquire(1) // so that both are under way at once
	for browser, log := range map[*tab]string{a: smallLog(), b: nineWeeks()} {
		browser.choose(s.url, kit.File(t, "access.log", log))
		browser.click(`[name=status][value="404"]`)
		browser.click(`[name=requests][value=csv]`)
		browser.click("#send")
		browser.shows("#message", "Waiting for another upload")
	}
	s.running.Release(1)
	for browser, want := range map[*tab]int{a: 5, b: 199} {
		browser.click("#report")
		browser.want(headline, fmt.Sprint(want))
		browser.back()
		browser.shows("#state", "Download the cleaned requests")
		browser.reload()
		if cleaned := s.get(browser.evaluate(linkTo("#requests"))).body; strings.Count(cleaned, "\n") != 1+want {
			t.Errorf("the cleaned requests have %d lines for %d requests", strings.Count(cleaned, "\n"), want)
		}
	}

	report := s.url + a.evaluate(linkTo("#report"))
	b.upload(s.url, kit.File(t, "empty.log", ""))
	b.shows("#problem", "empty.log is empty")
	a.open(report)
	a.want(headline, "5")
	a.click(`[href$="receipt"]`)
	a.click("#undo button")
	a.shows("h1", "undone")
	a.open(report)
	a.shows("h1", "has expired")
}

func TestBrowserUploadsArchivesAndFolders(t *testing.T) {
	files := fstest.MapFS{"logs/site/access.log": {Data: []byte(smallLog() + "torn\n")}, "logs/error.log": {Data: []byte(errorLog)}}
	var zipped, tarred strings.Builder
	zipper, tarrer, folder := zip.NewWriter(&zipped), tar.NewWriter(&tarred), t.TempDir()
	for _, err := range []error{zipper.AddFS(files), zipper.Close(), tarrer.AddFS(files), tarrer.Close(), os.CopyFS(folder, files)} {
		testkit.Must(t, err)
	}
	s, b := startWithoutFolder(t), newTab(t)
	wantRead := func(name string) {
		t.Helper()
		b.shows("#message", "Counted: 9.")
		b.shows("#notes", "error.log")
		b.open(s.url + b.evaluate(linkTo("#report")) + "?view=quality")
		b.want(visibleCells("rejects", 1), name)
	}
	b.upload(s.url, kit.File(t, "logs.zip", zipped.String()))
	wantRead("logs.zip/logs/site/access.log")
	b.upload(s.url, kit.File(t, "logs.tar.gz", testkit.Gzip(tarred.String())))
	wantRead("logs.tar.gz/logs/site/access.log")
	b.upload(s.url, filepath.Join(folder, "logs", "error.log"), filepath.Join(folder, "logs", "site", "access.log"))
	wantRead("access.log")

	b.open(s.url + "/upload")
	x, y := b.pointIn("#drop", 0.1)
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		_, err := chromedp.Call(b.ctx, input.DispatchDragEvent, input.DispatchDragEventParams{Type: step, X: x, Y: y,
			Data: &input.DragData{Items: []*input.DragDataItem{}, Files: []string{filepath.Join(folder, "logs")}, DragOperationsMask: 1}})
		testkit.Must(t, err)
	}
	b.shows("#chosen", "logs/site/access.log")
	b.send()
	wantRead("logs/site/access.log")
}

func TestBrowserIsShownAWayOn(t *testing.T) {
	s, b := start(t, Config{Run: kit.Options(t), MaxUpload: 1 << 20}), newTab(t)
	b.upload(s.url, kit.File(t, "odd.log", strings.Repeat("404~/gone~1772445600~192.0.2.1\n", 3)))
	b.shows("#problem", "give its format in the field above")
	b.want(`document.body.innerText.includes("--")`, "false")
	b.typeIn("#format", "$status~$request_uri~$msec~$remote_addr")
	b.shows("#preview table", "192.0.2.1")
	b.send()
	b.shows("#message", "Counted: 3.")

	var workbook strings.Builder
	zipper := zip.NewWriter(&workbook)
	testkit.Must(t, zipper.AddFS(fstest.MapFS{"[Content_Types].xml": {Data: []byte("<Types/>\n")}, "xl/workbook.xml": {Data: []byte("<workbook/>\n")}}))
	testkit.Must(t, zipper.Close())
	b.upload(s.url, kit.File(t, "hits.xlsx", workbook.String()))
	b.shows("#problem", "save it as CSV")

	b.upload(s.url, kit.File(t, "usual.log", smallLog())) // the earlier format was that upload's alone
	b.shows("#message", "Counted: 9.")
	b.click("#undo button")
	b.shows("h1", "undone")
	b.open(s.url)
	b.want(headline, "3")
}

func TestBrowserCancelsAnUpload(t *testing.T) {
	s, b := startWithoutFolder(t), newTab(t)
	s.running.TryAcquire(1)
	defer s.running.Release(1)
	b.choose(s.url, kit.File(t, "access.log", smallLog()))
	b.evaluate(`new MutationObserver(changes => window.said += changes.map(c => c.addedNodes[0].data)).observe(document.querySelector("#message"), {childList: true})`)
	b.click("#send")
	b.shows("#message", "Waiting")
	b.want(`said.includes("Uploading… 100%")`, "true")
	b.click("#cancel")
	b.shows("#message", "cancelled")
	eventually(t, func() error {
		if left, err := os.ReadDir(s.scratch); err != nil || len(left) > 0 {
			return fmt.Errorf("the upload left %v: %w", left, err)
		}
		return nil
	})
}

func TestBrowserUploadsThroughNginxWithTLS(t *testing.T) {
	s := start(t, Config{Run: kit.Options(t), MaxUpload: 1 << 30, Tokens: []string{"0123456789abcdef"}})
	proxy := s.behindNginx().url
	b, lines := newTab(t, chromedp.IgnoreCertErrors), strings.Join(generatedLog(), "")
	b.open(proxy + "/?token=" + s.Tokens[0])
	b.upload(proxy, kit.File(t, "large.log", lines+lines+lines))
	b.shows("#problem", "A proxy in front of the server takes no upload this large")
	s.running.TryAcquire(1)
	b.choose(proxy, kit.File(t, "access.log", lines))
	b.click("#send")
	b.shows("#message", "Waiting") // so nginx holds no progress back
	s.running.Release(1)
	b.click("#report")
	b.want("location.protocol + "+headline, "https:20,000")
}
