package query

import (
	"strings"
	"testing"
	"time"

	"logmill/internal/civil"
)

func mustFilter(t testing.TB, text FilterText) Filter {
	t.Helper()
	f, err := text.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAURLFilterChoosesAWholeURLByItsPath(t *testing.T) {
	f := mustFilter(t, FilterText{URL: "https://example.com/blog/"})
	if !f.MatchURL("https://www.example.com/blog/a") || !f.MatchURL("/blog/a") || f.MatchURL("https://example.com/shop/blog/") {
		t.Errorf("%v chooses the wrong URLs", f)
	}
}

func TestParsePeriod(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-05": {"2024-03-05", " 2024/3/5 ", "2024.03.05", "20240305", "5 March 2024", "05/Mar/2024", "mar 5, 2024",
			"5-MAR-2024", "2024-03-05T00:00:00Z", "2024-03-05 00:00:00"},
		"2024-03-25":               {"25/03/2024", "3/25/2024", "25.3.2024"},
		"2024-03-03":               {"03/03/2024"},
		"2024-02-01 to 2024-02-29": {"2024-02", "February 2024"},
		"2024-01-01 to 2024-12-31": {"2024"},
		"2019-12-30 to 2020-01-05": {"2020-W01", "2020w1"},
		"2020-12-28 to 2021-01-03": {"2020-W53"},
	} {
		for _, text := range spellings {
			if got, err := ParsePeriod(text, EitherOrder); err != nil || got.String() != want {
				t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestFilterRefusals(t *testing.T) {
	for text, want := range map[FilterText]string{
		{Since: "01/02/2024"}:       "write 2024-02-01 or 2024-01-02",
		{Until: "2023-02-29"}:       "until: \"2023-02-29\" is not a date",
		{Since: "2021-W53"}:         "is not a date",
		{Since: "24-03-05"}:         "is not a date",
		{Since: "2024-03-05 24:00"}: "is not a time",
		{Since: "2024-03 14:00"}:    "is not a time",
		{Since: "14:00"}:            "is not a date",
		{Since: "2024-03-05 14:00", Until: "2024-03-05 13:59"}: "comes after",
		{Kind: "robot"}:                            "not one of crawler, scanner",
		{Verification: "true"}:                     "not one of verified",
		{Purpose: "fun"}:                           "fun",
		{Since: "2024-03-05", Until: "2024-03-04"}: "comes after",
		{Status: "40"}:                             `"40" is neither`,
		{Status: "404,40xx"}:                       `"40xx" is neither`,
		{Client: "10.0.*"}:                         "network such as",
	} {
		if _, err := text.Parse(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", text, err, want)
		}
	}
}

func TestFilterMatchesSingleValues(t *testing.T) {
	f := mustFilter(t, FilterText{Site: "Example.org", Since: "2024-03-06", Until: "2024-03", Crawler: "googlebot, GPTBot",
		Client: "[2001:DB8:0::1],10.1.0.0/16,Host.example", Status: "401, 5XX"})
	day := func(d int) time.Time { return time.Date(2024, 3, d, 0, 0, 0, 0, time.UTC) }
	none := Filter{Sites: []string{NoSite}}
	for i, chosen := range []bool{
		f.MatchSite("example.org"), !f.MatchSite(""), none.MatchSite(""), !none.MatchSite("example.org"),
		f.MatchDate(civil.DateOf(day(6))), f.MatchDate(civil.DateOf(day(31))), !f.MatchDate(civil.DateOf(day(5))), !f.MatchDate(civil.DateOf(day(32))),
		f.MatchWeek(day(4)), !f.MatchWeek(day(-3)), !f.MatchWeek(day(32)),
		f.MatchCrawler("Googlebot"), !f.MatchCrawler("Googlebot-Image"), !f.MatchCrawler(""),
		f.MatchClient("2001:db8::1"), f.MatchClient("10.1.2.3"), f.MatchClient("host.example"), !f.MatchClient("10.2.0.0"),
		f.MatchStatus(401), f.MatchStatus(599), !f.MatchStatus(404),
		none.MatchDate(civil.DateOf(day(1))), none.MatchCrawler(""), none.MatchClient("x"), none.MatchStatus(200),
	} {
		if !chosen {
			t.Errorf("case %d is wrong", i)
		}
	}
	if got := f.Period.Weeks().String(); got != "2024-03-04 to 2024-03-31" {
		t.Errorf("whole weeks: %s", got)
	}
}

func FuzzFilter(f *testing.F) {
	f.Add("2024-W10", "5 March 2024", "10.0.0.0/8,::1", "401,5xx")
	f.Fuzz(func(t *testing.T, since, until, client, status string) {
		_, _ = FilterText{Since: since, Until: until, Client: client, Status: status}.Parse()
		period, err := ParsePeriod(since, EitherOrder)
		if err != nil {
			return
		}
		again, err := ParsePeriod(period.First.Format(time.DateOnly), EitherOrder)
		if err != nil && period.First.Year() >= 1900 || err == nil && !again.First.Equal(period.First) || period.Last.Before(period.First) {
			t.Errorf("%q gave %v, which reads back as %v, %v", since, period, again, err)
		}
	})
}
