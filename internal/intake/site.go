package intake

import (
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"logmill/hdfsio"
)

// SiteRule gives a site to the logs whose path or base name matches a glob.
type SiteRule struct {
	Pattern string `json:"pattern"`
	Site    string `json:"site"`
}

// SiteOf returns the site of the first rule that matches a log's name, or else fallback.
func SiteOf(name string, rules []SiteRule, fallback string) string {
	for _, rule := range rules {
		for _, text := range []string{filepath.ToSlash(name), hdfsio.Base(name)} {
			if doublestar.MatchUnvalidated(rule.Pattern, text) {
				return rule.Site
			}
		}
	}
	return fallback
}
