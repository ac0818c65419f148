package plan

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"logmill/hdfsio"
	"logmill/internal/intake"
	"logmill/internal/ledger"
)

// Equal logs under two sites are two logs. But a log that had no site takes the one that it is offered under, and so does
// one that is offered from where it was read before, since that is a correction.

func (d *draft) ruledSite(name string) string { return intake.SiteOf(name, d.Sites, "") }

func (d *draft) offeredSite(x *probe) string { return intake.SiteOf(x.Name, d.Sites, x.site) }

// statedSite is the offered site, if the user has said so for this command.
func (d *draft) statedSite(x *probe) string {
	if d.SiteIsKept && x.site == d.Site {
		return d.ruledSite(x.Name)
	}
	return d.offeredSite(x)
}

func (d *draft) siteOf(entry *ledger.Entry) string {
	return cmp.Or(d.ruledSite(entry.FirstName), entry.RuledSite, entry.Site)
}

func bareSite(name string) string { return strings.TrimPrefix(strings.ToLower(name), "www.") }

// hasSite reports whether an entry is of the site that an input is offered under.
func (d *draft) hasSite(entry *ledger.Entry, x *probe) bool {
	return bareSite(d.siteOf(entry)) == bareSite(d.offeredSite(x))
}

// mayJoin reports whether an input under another site than an entry's may still be its log.
func (d *draft) mayJoin(entry *ledger.Entry, x *probe) bool {
	return d.statedSite(x) == "" || d.siteOf(entry) == "" || !x.Pipe && entry.Place == x.location()
}

// knownArchive returns the entry that covers an archive under its site, or nil. Any other match is left to place.
func (d *draft) knownArchive(x *probe) *ledger.Entry {
	for _, entry := range d.ledger.Archive(x.log.Fingerprint) {
		if d.hasSite(entry, x) || d.statedSite(x) == "" {
			return entry
		}
	}
	return nil
}

// takeSite gives an entry the site of an input that is its log. A rule for the entry's first name outranks that.
func (d *draft) takeSite(entry *ledger.Entry, x *probe) {
	site := d.statedSite(x)
	if site == "" || d.hasSite(entry, x) || d.ruledSite(entry.FirstName) != "" {
		return
	}
	if d.Renamed == nil {
		d.Renamed = map[uint64]string{}
	}
	entry.Site, entry.RuledSite, entry.Place = site, "", x.location()
	d.Renamed[entry.ID] = site
}

// describe tells a reading's log which entry it belongs to.
func (d *draft) describe(r *Reading) {
	if entry := r.Entry; d.siteOf(entry) == "" && entry.Unkept.Whole > 0 { // format 1 recorded no site
		entry.Site = d.Site
	}
	r.Log.ID, r.Log.FirstName, r.Log.GivenSite = r.Entry.ID, r.Entry.FirstName, r.Entry.Site
	r.Log.Site = d.siteOf(r.Entry)
}

// rotated matches what logrotate adds to the name of a log.
var rotated = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([._-]\d+)*(\.(gz|zst|bz2|xz))?$`) })

// location hashes where the input lies, in a way that rotation does not change. It is 0 for a pipe.
func (x *probe) location() uint64 {
	if x.Pipe {
		return 0
	}
	path := hdfsio.Abs(x.Name)
	if at := strings.LastIndex(path, "log"); at >= 0 && rotated().MatchString(path[at+len("log"):]) {
		path = path[:at+len("log")]
	}
	return xxh3.HashString(path)
}
