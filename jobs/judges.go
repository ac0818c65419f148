package jobs

import (
	"logmill/internal/crawler"
	"logmill/internal/robots"
)

// maxJudges bounds a worker's judges, as a log can name any number of crawlers.
const maxJudges = 4096

// judges remembers the robots.txt rules that were picked for each crawler.
type judges map[judged]*robots.Judge

type judged struct {
	timeline *robots.Timeline
	crawler  *crawler.Crawler
}

// of returns what holds a crawler to the site's robots.txt, or nil if that is unknown.
func (j judges) of(o *Origin) *robots.Judge {
	timeline := o.Settings.Robots[string(o.Site)]
	if timeline == nil {
		timeline = o.Settings.Robots[""]
		if timeline == nil {
			return nil
		}
	}
	key := judged{timeline, o.Crawler}
	judge := j[key]
	if judge == nil {
		if len(j) == maxJudges {
			clear(j)
		}
		judge = timeline.First(o.Crawler.RobotsGroups()...)
		j[key] = judge
	}
	return judge
}
