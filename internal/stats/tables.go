package stats

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"logmill/internal/civil"
	"logmill/internal/dataset"
	"logmill/internal/query"
)

// The tables that Stage writes.
const (
	SampleTable = "crawler_sample"
	TestsTable  = "crawler_tests"
)

// SampleRow is a tested crawler in a complete week, zeros included: exactly what the tests saw.
type SampleRow struct {
	Site    string     `parquet:"site,dict"`
	Week    civil.Date `parquet:"week,date"`
	Crawler string     `parquet:"crawler,dict"`
	Visits  int64      `parquet:"visits" total:"sum"`
	Pages   int64      `parquet:"pages" total:"sum"`
}

// TestRow is one test's result. Figures that the test lacks, or the data cannot give, are null.
type TestRow struct {
	Site        string   `parquet:"site,dict"`
	Test        string   `parquet:"test,dict"`    // kruskal_wallis, pearson, spearman or dunn
	Measure     string   `parquet:"measure,dict"` // visits, pages, or both for a correlation
	Higher      *string  `parquet:"higher,dict"`  // Higher and Lower are the two crawlers that Dunn's test compares
	Lower       *string  `parquet:"lower,dict"`
	Statistic   *float64 `parquet:"statistic" total:"none"` // H, r or z
	DF          *int64   `parquet:"df" total:"none"`
	N           int64    `parquet:"n" total:"none"`
	P           *float64 `parquet:"p" total:"none"`
	PHolm       *float64 `parquet:"p_holm" total:"none"`
	EffectSize  *float64 `parquet:"effect_size" total:"none"`
	Significant bool     `parquet:"significant" total:"none"`
	Verdict     *string  `parquet:"verdict" total:"none"`
}

// Stage writes the sample and the test results of every site, with the default options, from the tables
// staged so far. It does nothing in a folder that lacks the tables to draw on.
func Stage(ctx context.Context, tx *dataset.Tx) error {
	sites, err := readFolder(ctx, tx.Snapshot(), query.Filter{})
	if errors.Is(err, query.ErrNoTable) {
		return nil
	} else if err != nil {
		return err
	}
	slices.SortFunc(sites, func(a, b *history) int { return cmp.Compare(a.site, b.site) })
	var results []*Result
	var tests []TestRow
	for _, site := range sites {
		r := site.analyse(query.Filter{}, DefaultOptions())
		results, tests = append(results, r), r.appendTests(tests)
	}
	err = dataset.WritePart(ctx, tx, SampleTable, dataset.Whole, func(yield func(SampleRow) bool) {
		for _, r := range results {
			for i, label := range r.Weeks {
				var week civil.Date
				_ = week.UnmarshalText([]byte(label)) // a folder's labels are dates
				for _, c := range r.Crawlers {
					if !yield(SampleRow{r.Site, week, c.Name, c.Visits.Weekly[i], c.Pages.Weekly[i]}) {
						return
					}
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return dataset.WritePart(ctx, tx, TestsTable, dataset.Whole, slices.Values(tests))
}

func (r *Result) appendTests(rows []TestRow) []TestRow {
	kruskalWallis := func(measure string, t KruskalWallis) {
		row := TestRow{Site: r.Site, Test: "kruskal_wallis", Measure: measure, Statistic: t.H, N: int64(t.N), P: t.P,
			EffectSize: t.EffectSize, Significant: t.Significant, Verdict: &t.Verdict}
		if t.DF != nil {
			row.DF = new(int64(*t.DF))
		}
		rows = append(rows, row)
	}
	correlation := func(test string, t Correlation) {
		rows = append(rows, TestRow{Site: r.Site, Test: test, Measure: "both", Statistic: t.R, N: int64(t.N), P: t.P,
			Significant: t.Significant, Verdict: &t.Verdict})
	}
	dunn := func(measure string, t Dunn) {
		for _, pair := range t.Pairs {
			rows = append(rows, TestRow{Site: r.Site, Test: "dunn", Measure: measure, Higher: &pair.Higher, Lower: &pair.Lower,
				Statistic: &pair.Z, N: int64(2 * len(r.Weeks)), P: &pair.P, PHolm: &pair.PHolm, Significant: pair.Significant})
		}
	}
	kruskalWallis("visits", r.KruskalWallis.Visits)
	kruskalWallis("pages", r.KruskalWallis.Pages)
	correlation("pearson", r.Pearson)
	correlation("spearman", r.Spearman)
	dunn("visits", r.Dunn.Visits)
	dunn("pages", r.Dunn.Pages)
	return rows
}
