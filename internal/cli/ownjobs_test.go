package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"logmill/jobs"
	"logmill/mapreduce"
)

func TestAnOwnJobThatWouldLoseDataStopsTheRun(t *testing.T) {
	listed, unlisted := mapreduce.NewAggregate("mine.listed", mapreduce.Sum), mapreduce.NewAggregate("mine.unlisted", mapreduce.Sum)
	for name, want := range map[string]string{"status": "already a job named", "mine": "mine.unlisted"} {
		job := &jobs.Job{Name: name, Aggregates: []mapreduce.AnyAggregate{listed}, Finish: func(*jobs.Week) {},
			Map: func(r *jobs.Request, out *mapreduce.Emitter) {
				unlisted.Emit(out, r.Week.Group(), out.Key().Text(r.Site), 1)
			}}
		for _, chosen := range []string{name, name + ",requests"} {
			var out strings.Builder
			code := Main(t.Context(), []string{"run", oneLineLog(t), "-o", t.TempDir(), "--jobs", chosen}, nil, &out, &out, job)
			if code == exitDone || !strings.Contains(out.String(), want) {
				t.Errorf("--jobs %s: exit %d, and %s", chosen, code, &out)
			}
		}
	}
}

func TestAnOwnJobSeesNoDigestOfASecret(t *testing.T) {
	const line = `192.0.2.1 - - [02/Mar/2026:00:00:00 +0000] "GET /reset?token=abc HTTP/1.1" 200 1 "https://a.example/?q=me" "-"` + "\n"
	log := filepath.Join(t.TempDir(), "access.log")
	if err := os.WriteFile(log, []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	texts := mapreduce.NewAggregate("mine.texts", mapreduce.Sum)
	var got []string
	job := &jobs.Job{Name: "mine", Aggregates: []mapreduce.AnyAggregate{texts},
		Map: func(r *jobs.Request, out *mapreduce.Emitter) {
			texts.Emit(out, r.Week.Group(), out.Key().Text(r.URL), 1)
			texts.Emit(out, r.Week.Group(), out.Key().Text(r.Referrer), 1)
		},
		MapFetches: func(f *jobs.Fetches, out *mapreduce.Emitter) {
			texts.Emit(out, f.Week.Group(), out.Key().Text(f.URL), 1)
		},
		Finish: func(w *jobs.Week) {
			for key := range texts.All(w.State) {
				got = append(got, key.Text())
			}
		}}
	for _, chosen := range []string{"mine", "mine,requests"} {
		got = nil
		var out strings.Builder
		code := Main(t.Context(), []string{"run", log, "-o", t.TempDir(), "--jobs", chosen}, nil, &out, &out, job)
		if want := []string{"/reset?token=*", "https://a.example/?q=*"}; code != exitDone || !slices.Equal(got, want) {
			t.Errorf("--jobs %s: the job saw %q, and the run printed %s", chosen, got, &out)
		}
	}
}
