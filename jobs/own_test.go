package jobs

import (
	"slices"
	"testing"

	"logmill/mapreduce"
)

func TestOwnJobRanksWhoAsked(t *testing.T) {
	counts := mapreduce.NewAggregate("own.counts", mapreduce.Sum)
	var got []string
	job := &Job{
		Aggregates: []mapreduce.AnyAggregate{counts},
		Map: func(r *Request, out *mapreduce.Emitter) {
			counts.Emit(out, r.Week.Group(), r.WhoKey(out).Text(r.URL), 1)
		},
		Finish: func(w *Week) {
			var busiest Ranking[string]
			for key, n := range counts.All(w.State) {
				who, name := w.ReadWho(key), "nameless"
				if who.Crawler != nil {
					name = who.Crawler.Operator + " " + who.Verification.String()
				}
				busiest.Add(n, who.Site+" "+name+" "+who.Kind.String()+" "+key.Text())
			}
			busiest.Drain(func(row string) { got = append(got, row) })
		},
	}
	impostor := hit{site: "a", crawler: "Googlebot", verification: Spoofed, kind: KindScanner, url: "/.env"}
	runInOrder(t, job, Settings{}, asSegments, []hit{{site: "a", kind: KindPerson}, impostor, impostor})
	if want := []string{"a Google spoofed scanner /.env", "a nameless person /"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
