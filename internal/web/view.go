package web

import (
	_ "embed"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"logmill/internal/block"
	"logmill/internal/dataset"
	"logmill/internal/query"
	"logmill/internal/report"
	"logmill/internal/report/markup"
	"logmill/internal/tempfile"
)

var (
	//go:embed assets/web.css
	style string
	//go:embed assets/explore.js
	exploreScript string
)

// place is a folder as the server shows it.
type place struct {
	dir  string // empty if there is none
	base string // the path of its pages
	// receipt is the address of the upload that made it, if it is a temporary one.
	receipt string
}

// view is one request for some form of a folder's report.
type view struct {
	http.ResponseWriter
	*http.Request
	place
	snapshot *dataset.Snapshot
	options  report.Options
}

// viewRoutes returns what answers each path under a place's base.
func (s *Server) viewRoutes() map[string]func(*view) error {
	return map[string]func(*view) error{"{$}": s.showPage, "report.html": s.downloadReport, "table.csv": s.downloadTable,
		report.BlockPage: s.downloadRules}
}

// serveView opens the folder anew, so that the pages follow nightly runs. An error is shown below the filters, which can mend it.
func (s *Server) serveView(w http.ResponseWriter, r *http.Request, at place, write func(*view) error) {
	defer s.lull.interrupt()()
	choices := r.URL.Query()
	v := &view{ResponseWriter: w, Request: r, place: at, options: report.Options{Served: &report.Served{Base: at.base, Choices: choices, Store: s.Run.Store, Memory: &s.memory}}}
	filter, err := report.FilterOf(choices)
	status := http.StatusBadRequest
	if err == nil {
		v.options.Filter = filter
		status, err = http.StatusInternalServerError, s.openAnd(v, write)
	}
	switch {
	case err == nil || r.Context().Err() != nil:
		return
	case errors.Is(err, dataset.ErrEmpty) && s.MaxUpload > 0:
		http.Redirect(w, r, "/upload", http.StatusSeeOther)
		return
	case errors.Is(err, report.ErrNotOnPage) || errors.Is(err, query.ErrNoTable):
		status = http.StatusNotFound
	case errors.As(err, new(query.MisuseError)):
		status = http.StatusBadRequest
	}
	problem := report.WithoutCommands(err.Error())
	if at.dir != "" {
		problem = strings.ReplaceAll(problem, at.dir, "the folder")
	}
	writePage(w, status, report.Page{Title: "logmill", Script: markup.HTML(exploreScript),
		Body: markup.Fill(`<header><h1>Crawl report</h1>{}</header><main><p id="problem" class="problem" role="alert">{}</p></main>`, s.controls(at, choices, nil), problem)})
}

func (s *Server) openAnd(v *view, write func(*view) error) (err error) {
	if v.dir == "" {
		return dataset.ErrEmpty
	}
	if v.snapshot, err = dataset.Open(v.Context(), s.Run.Store, v.dir); err != nil {
		return err
	}
	return write(v)
}

// inTurn does the work of a view once few enough others are at theirs.
func inTurn[T any](s *Server, v *view, work func() (T, error)) (none T, err error) {
	if err := s.views.Acquire(v.Context(), 1); err != nil {
		return none, err
	}
	defer s.views.Release(1)
	return work()
}

func (s *Server) showPage(v *view) error {
	r, err := inTurn(s, v, func() (*report.Report, error) { return report.Build(v.Context(), v.snapshot, v.options) })
	if err != nil {
		return err
	}
	page := r.Page(s.controls(v.place, v.options.Served.Choices, r))
	page.Script = markup.HTML(exploreScript)
	writePage(v.ResponseWriter, http.StatusOK, page)
	return nil
}

func (s *Server) downloadReport(v *view) error {
	options := report.Options{Filter: v.options.Filter, AllWeeks: true, ForBrowser: true}
	r, err := inTurn(s, v, func() (*report.Report, error) { return report.Build(v.Context(), v.snapshot, options) })
	if err != nil {
		return err
	}
	attach(v.ResponseWriter, dataset.ReportFile, "text/html; charset=utf-8")
	_ = r.Page("").Write(v.ResponseWriter)
	return nil
}

func (s *Server) downloadTable(v *view) error {
	table, err := inTurn(s, v, func() (*report.Table, error) {
		return report.FindTable(v.Context(), v.snapshot, v.options, v.URL.Query().Get("id"))
	})
	if err != nil {
		return err
	}
	return s.download(v, url.PathEscape(table.ID)+".csv", "text/csv; charset=utf-8", table.WriteCSV)
}

func (s *Server) downloadRules(v *view) error {
	plan, err := inTurn(s, v, func() (*block.Plan, error) { return report.BlockRules(v.Context(), v.snapshot, v.options) })
	if err != nil {
		return err
	}
	return s.download(v, plan.Format.FileName(), "text/plain; charset=utf-8", plan.Write)
}

// download writes a file aside before it sends it. A slow reader then holds up no query, and a failure is never a short file.
func (s *Server) download(v *view, name, contentType string, write func(io.Writer) error) error {
	file, err := tempfile.New(s.scratch)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	attach(v.ResponseWriter, name, contentType)
	http.ServeContent(v.ResponseWriter, v.Request, "", time.Time{}, file)
	return nil
}

// attach makes the answer a download. The name is the program's own.
func attach(w http.ResponseWriter, name, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

func writePage(w http.ResponseWriter, status int, page report.Page) {
	page.Style, page.Served = markup.HTML(style), true
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = page.Write(w)
}
