package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter/mmdbtype"

	"logmill/internal/query"
	kit "logmill/internal/report/reporttest"
	"logmill/internal/testkit/clitest"
	"logmill/internal/testkit/mmdb"
)

const fleetAgent = "Mozilla/5.0 (iPhone; CPU iPhone OS 13_2_3 like Mac OS X) Version/13.0.3 Safari/604.1"

// troubledWeek has a reader each hour, a scan from one address, a scan from two, a fleet and a crawler's flood.
func troubledWeek() string {
	var log strings.Builder
	add := func(day int, at time.Duration, client, url string, status int, referrer, agent string) {
		fmt.Fprintf(&log, "%s - - [%s] \"GET %s HTTP/1.1\" %d 100 %q %q\n", client,
			kit.Monday.AddDate(0, 0, day).Add(at).Format("02/Jan/2006:15:04:05 -0700"), url, status, referrer, agent)
	}
	for hour := range 7 * 24 {
		reader, at := fmt.Sprintf("12.0.%d.1", hour), time.Duration(hour)*time.Hour
		add(0, at, reader, "/", 200, "https://www.google.com/", kit.Person)
		add(0, at, reader, "/site.css", 200, "https://example.org/", kit.Person)
	}
	for i := range 1200 {
		since := time.Duration(i) * 150 * time.Millisecond
		add(1, 3*time.Hour+12*time.Minute+since, "11.0.0.7", fmt.Sprintf("/%d.php", i), 404, "-", kit.Person)
		if i < 1000 {
			add(3, 20*time.Hour+since, fmt.Sprint("13.0.0.", 1+i%2), "/.env", 404, "-", "curl/8.5.0")
		}
		if i < 900 {
			add(4, 9*time.Hour+55*time.Minute+since/2, "14.0.0.1", fmt.Sprint("/page/", i), 200, "-", kit.GPTBot)
		}
		if i < 400 {
			add(1, time.Hour+100*since, fmt.Sprintf("15.%d.%d.1", i/200, i%200), fmt.Sprint("/gone/", i), 404, "-", fleetAgent)
		}
	}
	return log.String()
}

func TestIncidentsLeadTheFindings(t *testing.T) {
	options := kit.Options(t)
	record := mmdb.AS(64500, "Host <b>ing")
	record["country"] = mmdbtype.Map{"iso_code": mmdbtype.String("NL")}
	options.Networks = []string{mmdb.File(t, map[string]mmdbtype.Map{"11.0.0.0/24": record})}
	snapshot := kit.Run(t, options, kit.File(t, "access.log", troubledWeek()))

	page := kit.Parse(t, written(t, snapshot))
	problems := strings.Split(page.Text("problems"), "\n")
	for i, want := range []string{
		"A scan began on 3 Mar 2026 at 03:12: 11.0.0.7 (Host <b>ing, AS64500, NL) made 1,200 requests in 3 minutes, 400 per minute, " +
			"and 75.0% of that day's errors. Evidence: asked for 1200 missing scripts in 3 minutes.",
		"A scan began on 5 Mar 2026 at 20:00: 13.0.0.1 and 13.0.0.2 made 1,000 requests in 3 minutes, 400 per minute, and 100% of that day's errors.",
		"A flood began on 6 Mar 2026 at 09:55: GPTBot made 900 requests in 68 seconds, 13 per second.",
	} {
		if !strings.Contains(problems[i], want) {
			t.Errorf("problem %d is\n%s\nwant\n%s", i, problems[i], want)
		}
	}
	page.Want("who", "Scanners made 57.4% of all requests: 2,200 from 3 addresses, with 2,200 errors", "They asked most for /.env (1,000 times).",
		"Of their requests, 1,000 came from visitors that probed")
	page.Want("incident-list", "2026-03-03 01:00|scrape|400 addresses with the agent “"+fleetAgent+"”|400|")
	page.Want("suspect-clients", "11.0.0.7|Host <b>ing|64500|NL|1,200|", "|1|scanner|On 3 Mar 2026: asked for 1200 missing scripts in 3 minutesMozilla/5.0")
	page.Want("suspect-networks", "Host <b>ing|64500|NL|1,200|")

	// The table of suspects cannot follow a status or a time of day, so the requests answer.
	narrow := kit.Parse(t, render(t, snapshot, query.FilterText{Status: "404", Since: "2026-03-05T19:00"}, true))
	narrow.Want("problems", "13.0.0.1 and 13.0.0.2 made 1,000 requests")
	if text := narrow.Text("problems"); strings.Contains(text, "11.0.0.7") || strings.Contains(text, "flood") {
		t.Errorf("the filters let through:\n%s", text)
	}

	for _, table := range []string{"suspects", "requests"} {
		got, _ := clitest.Run(t, "show", options.Dir, table, "--client", "11.0.0.7", "--by", "asn,network,country", "--csv")
		if !strings.Contains(got, "\n64500,Host <b>ing,NL,1200") {
			t.Errorf("show %s:\n%s", table, got)
		}
	}
}

func TestASuspectsAddressHasOneRow(t *testing.T) {
	var log strings.Builder
	for i := range 100 {
		day, agent, status := i/70, max(i/10, 3), 404 // 40 requests with one agent, then 10 each with six more
		if i%10 == 0 {
			status = 403
		}
		fmt.Fprintf(&log, "11.0.0.7 - - [%s] \"GET /.env HTTP/1.1\" %d 100 \"-\" \"%s.%d\"\n",
			kit.Monday.AddDate(0, 0, day).Add(time.Duration(i)*time.Second).Format("02/Jan/2006:15:04:05 -0700"), status, kit.Person, agent)
	}
	snapshot := kit.Run(t, kit.Options(t), kit.File(t, "access.log", log.String()))
	for status, want := range map[string]string{
		"":    "11.0.0.7|100|100%|100|10 kB|7|scanner|On 2 Mar 2026, with one of its 7 agents: ",
		"403": "11.0.0.7|10|100%|10|1.0 kB|7|scanner|On 2 Mar 2026, with one of its 7 agents, whatever the filters: ",
	} {
		text := kit.Parse(t, render(t, snapshot, query.FilterText{Status: status}, true)).Text("suspect-clients")
		if strings.Count(text, "11.0.0.7") != 1 || !strings.Contains(text, want) || !strings.Contains(text, kit.Person+".3") {
			t.Errorf("with status %q the list is\n%s\nwant one row with\n%s", status, text, want)
		}
	}
}
