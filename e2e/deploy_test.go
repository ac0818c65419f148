//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"logmill/internal/testkit"
)

// deployed returns a file of deploy/, with its absolute paths moved into the user's folder.
func (u *user) deployed(name string) string {
	u.Helper()
	return strings.NewReplacer("/usr/bin/logmill", program, "/var/tmp", u.temp, "/var/", u.home+"/var/", "/etc/logmill", u.path("etc"),
		`"/logs"`, `"`+u.path("var/log/nginx")+`"`, `"/data/out"`, `"`+u.path("var/lib/logmill")+`"`).Replace(u.read("../deploy/" + name))
}

// find returns the group that a pattern matches in text.
func (u *user) find(pattern, text string) string {
	u.Helper()
	match := regexp.MustCompile("(?m)" + pattern).FindStringSubmatch(text)
	if match == nil {
		u.Fatalf("no %s in:\n%s", pattern, text)
	}
	return match[1]
}

func (u *user) list(pattern, text string) (items []string) {
	u.Helper()
	u.check(json.Unmarshal([]byte(u.find(pattern, text)), &items))
	return items
}

func TestTheSchedulersCommandsRun(t *testing.T) {
	for name, command := range map[string]func(u *user, file string) *process{
		"logmill.service": func(u *user, file string) *process {
			return u.command("env", strings.Fields(u.find(`^ExecStart=(.*)`, file))...)
		},
		"logmill.cron": func(u *user, file string) *process {
			return u.command("sh", "-c", u.find(`^\d+ \d+ \* \* \* logmill ([^%\n]*)$`, file))
		},
		"Dockerfile": func(u *user, file string) *process {
			return u.command("env", append(u.list(`^ENTRYPOINT (.*)`, file), u.list(`^CMD (.*)`, file)...)...)
		},
		"cronjob.yaml": func(u *user, file string) *process {
			p := u.logmill(u.list(`^ +args: (.*)`, file)...)
			for _, variable := range regexp.MustCompile(`\{name: (LOGMILL_\w+), value: (.*)\}`).FindAllStringSubmatch(file, -1) {
				p.env(variable[1] + "=" + variable[2])
			}
			return p
		},
	} {
		t.Run(name, func(t *testing.T) {
			u, today, yesterday := newUser(t), logText(1, 100), logText(2, 2000)
			u.write("etc/logmill.toml", u.deployed("logmill.toml"))
			u.check(os.MkdirAll(u.path("var/cache/logmill"), 0o755))
			u.check(os.MkdirAll(u.path("var/lib/logmill"), 0o750))
			u.write("var/log/nginx/access.log", today)
			u.write("var/log/nginx/error.log", errorLine)
			packed := testkit.Gzip(yesterday)
			u.write("var/log/nginx/access.log.2.gz", packed[:len(packed)/2])
			command(u, u.deployed(name)).exits(3, "access.log.2.gz")

			u.write("var/log/nginx/access.log.2.gz", packed[len(packed)/2:])
			p := command(u, u.deployed(name)).exits(0)
			u.wantBatch("var/lib/logmill", today+yesterday)
			if strings.HasPrefix(name, "logmill.") && p.output()+u.find(`^logmill_last_run_inputs_left_out (.*)`, u.read(u.path("var/cache/logmill/logmill.prom"))) != "0" {
				t.Errorf("a good run printed %q, or its metrics are stale", p.output())
			}
		})
	}
}

func TestTheExampleConfigsCommentedSettingsWork(t *testing.T) {
	u := newUser(t)
	u.write("all.toml", regexp.MustCompile(`(?m)^#(\S)`).ReplaceAllString(u.deployed("logmill.toml"), "$1"))
	u.write("var/log/nginx/shop.access.log", logText(1, 100))
	u.write("var/www/shop/robots.txt", "User-agent: *\nDisallow: /\n")
	u.write("var/cache/logmill/ranges/common-crawlers.2026-03-10.txt", "66.249.66.0/27\n")
	u.logmill("run", "--config", "all.toml", "--metrics", "", "-o", "dropped").exits(0, "are not kept")
	u.logmill("run", "--config", "all.toml", "--metrics", "", "-o", "out", "--keep-weeks", "0").exits(0)
	if sites, violations := u.sites("out"), u.tables("out")["robots_violations"]; sites != "shop.example.com" || len(violations) == 0 {
		t.Errorf("the sites are %q, with %d violations", sites, len(violations))
	}
}
