package web

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"logmill/accesslog"
	"logmill/internal/dataset"
	"logmill/internal/inspect"
	"logmill/internal/intake"
	"logmill/internal/report"
	"logmill/internal/report/markup"
	"logmill/internal/settings"
	"logmill/internal/termtext"
)

// How much a preview shows.
const (
	previewedFiles    = 8
	previewedRequests = 3
	previewedBytes    = 120 // of a text
)

// inspect tells how a run would read some files, given the format that their sender named, if any.
func (s *Server) inspect(ctx context.Context, a *arrival, format string) ([]inspect.File, error) {
	reading := settings.Default()
	if s.Run.Dir != "" {
		snapshot, err := dataset.Open(ctx, s.Run.Store, s.Run.Dir)
		if err == nil {
			reading, err = settings.Load(ctx, snapshot)
		}
		if err != nil && !errors.Is(err, dataset.ErrEmpty) {
			return nil, err
		}
	}
	options := accesslog.Options{Format: cmp.Or(format, *cmp.Or(s.Run.Format, &reading.Format)), Zone: *cmp.Or(s.Run.LogZone, &reading.LogZone)}
	if err := options.Validate(); err != nil {
		return nil, errors.New(strings.Replace(err.Error(), "--format", "the format", 1)) // a later one is in advice for a terminal
	}
	lister := &intake.Lister{Store: s.Run.Store, Patterns: []string{a.logs()}, TempDir: s.Run.TempDir}
	defer lister.Close()
	return inspect.Files(ctx, inspect.Options{Lister: lister, Format: options, Requests: previewedRequests})
}

func formatIn(r *http.Request) string { return strings.TrimSpace(r.URL.Query().Get("format")) }

// preview answers with a piece of the upload page that shows how the first lines of some files are read.
// The query names as cut those of which only the start was sent.
func (s *Server) preview(w http.ResponseWriter, r *http.Request, a *arrival) error {
	var out markup.Builder
	out.Add(`<h3>How the first lines are read</h3>`)
	files, err := s.inspect(r.Context(), a, formatIn(r))
	if err != nil {
		out.Add(`<p class="problem">{}</p>`, a.explain(err))
	}
	for _, file := range files[:min(len(files), previewedFiles)] {
		name := a.asSent().Replace(file.Name)
		out.Add(`<p><b>{}</b> `, termtext.Escape(name))
		isCut := slices.ContainsFunc(r.URL.Query()["cut"], func(cut string) bool { return strings.HasPrefix(name, cut) })
		switch {
		case len(file.Requests) > 0:
			out.Add(`is read as {}.</p>`, termtext.Escape(file.Format))
			writeFirstRequests(&out, file.Requests)
		case isCut && file.Proposal == "":
			out.Add(`is too large to look into here. It is read once it has been sent.</p>`)
		default:
			out.Add(`will be left out: {}.</p>`, strings.TrimSuffix(a.explain(errors.New(whyUnread(file))), "."))
		}
		if file.Proposal != "" && len(file.Requests) == 0 {
			out.Add(`<p><button type="button" value="{}">Start from this format</button> <code>{}</code></p>`, file.Proposal, termtext.Escape(file.Proposal))
		}
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, string(out.HTML()))
	return nil
}

// whyUnread tells why a file gives no request.
func whyUnread(file inspect.File) string {
	if file.Passed == accesslog.ErrNoRequests.Error() {
		return isEmpty
	}
	return report.WithoutCommands(cmp.Or(file.Problem, file.Passed, file.RejectReason, isEmpty))
}

func writeFirstRequests(out *markup.Builder, requests []inspect.Request) {
	short := func(text string) string {
		return termtext.Escape(strings.ToValidUTF8(text[:min(len(text), previewedBytes)], ""))
	}
	out.Add(`<div class="scroll" tabindex="0"><table><tr><th>Time (UTC)</th><th>Client</th><th>Method</th><th>URL</th><th class="n">Status</th><th class="n">Bytes</th><th>Agent</th></tr>`)
	for _, r := range requests {
		out.Add(`<tr><td>{}</td><td>{}</td><td>{}</td><td class="log">{}</td><td class="n">{}</td><td class="n">{}</td><td>{}</td></tr>`,
			r.Time.Format(time.DateTime), short(r.Client), short(r.Method), short(r.URL), r.Status, r.Bytes, short(r.Agent))
	}
	out.Add(`</table></div>`)
}
