package judge

import (
	"math"
	"math/bits"
)

// Hit is one request.
type Hit struct {
	Second   int32 // of the day
	Status   int
	Method   Method
	URL      URL
	Referrer Referrer
	Bytes    int64
}

// Method is what the rules see in a request's method.
type Method uint8

const (
	get Method = iota
	post
	otherMethod
	notHTTP
)

// MethodOf returns the trait of a method, which is empty if what the client sent was not HTTP.
func MethodOf(method []byte) Method {
	switch string(method) {
	case "GET", "HEAD":
		return get
	case "POST":
		return post
	case "":
		return notHTTP
	}
	return otherMethod
}

// Evidence adds up a visitor's requests of one day. It is the same in whatever order and pieces they come. Its zero
// value holds no request. A request is "bare" if it has no referrer.
type Evidence struct {
	Requests int64
	// Earliest counts back from the end of the longest day, so that zero means none. Latest is a second of the day.
	Earliest, Latest int64
	// Morning and Evening have a bit for each quarter of an hour, before and from noon, with a page or a bare asset.
	Morning, Evening int64
	// Marks holds the marks below, and above them a bit for each hour with a bare page.
	Marks int64

	Pages, BarePages int64 // feeds count as pages
	// The sets have one of 64 bits for each different path, bare URL, referring path, and path that was not found.
	PageSet, BareSet, ReferrerSet, MissingSet int64
	// Assets leaves out icons, which browsers fetch on their own. Loaded are those with a referrer.
	Assets, Loaded int64

	Probes  int64 // requests that no link or person would make
	Clue    int64 // the gravest URL.clue among them
	Scripts int64 // requests for scripts that are not there
	Missing int64 // requests for pages, and bare ones for files, that are not there
	Doors   int64 // requests for a product's login page
	Guesses int64 // logins that were not seen to succeed
	Refused int64 // bare requests that got 401
}

const (
	markGuide   = 1 << iota // asked for robots.txt or a sitemap
	markStyle               // fetched a style sheet, script or font
	markIcon                // fetched the site's icon
	markCall                // a page's script or form made a request
	markLinked              // came to a page by a link
	markGarbage             // sent something that is not HTTP
	markRemote              // sent a password as only programs do
	markTried               // sent a product's login form, and was not let in
	markInside              // was let in

	hoursShift = 32
	longestDay = 26 * 60 * 60
)

// Add takes in a request.
func (e *Evidence) Add(h *Hit) {
	second := int64(min(uint32(h.Second), longestDay-1))
	e.Requests++
	e.Earliest, e.Latest = max(e.Earliest, longestDay-second), max(e.Latest, second)
	bare := !h.Referrer.present
	if !bare {
		e.ReferrerSet |= 1 << (h.Referrer.pathBit % 64)
	}
	switch content := h.URL.content; {
	case content == style || content == image:
		e.Assets++
		if bare {
			e.addQuarter(second)
		} else {
			e.Loaded++
		}
		if content == style {
			e.Marks |= markStyle
		}
	case content == icon:
		e.Marks |= markIcon
	case content == guide:
		e.Marks |= markGuide
	case content == ignored:
		if h.Method == notHTTP && h.Status == 400 && h.Bytes > 0 { // a browser's spare connection sends and gets nothing
			e.Marks |= markGarbage
		}
		return
	case content == download:
	case content != call && h.Method == get:
		e.addPage(h, second, bare)
	case !bare:
		e.Marks |= markCall
	}
	if h.URL.threat != harmless || h.Status >= 400 {
		e.addThreat(h, bare)
	}
}

func (e *Evidence) addQuarter(second int64) {
	const noon = 48
	if quarter := uint64(second / 900); quarter < noon {
		e.Morning |= 1 << quarter
	} else {
		e.Evening |= 1 << ((quarter - noon) % 64)
	}
}

func (e *Evidence) addPage(h *Hit, second int64, bare bool) {
	e.Pages++
	e.PageSet |= 1 << (h.URL.pathBit % 64)
	e.addQuarter(second)
	if bare {
		e.BarePages++
		e.BareSet |= 1 << (h.URL.wholeBit % 64)
		e.Marks |= 1 << (uint64(hoursShift+second/3600) % 64)
	} else if h.Referrer.pathBit != h.URL.pathBit || h.URL.pathBit == rootBit {
		e.Marks |= markLinked
	}
}

// isMissing leaves out the statuses that tell of the client's login, pace or patience.
func isMissing(status int) bool {
	return status >= 400 && status < 499 && status != 401 && status != 408 && status != 416 && status != 429
}

func (e *Evidence) addThreat(h *Hit, bare bool) {
	threat, missing, posted := h.URL.threat, isMissing(h.Status), h.Method == post
	redirected := h.Status == 302 || h.Status == 303
	probe := false
	switch threat {
	case attack, secret:
		probe = bare || missing
	case remoteLogin:
		probe = posted || missing
		if posted {
			e.Marks |= markRemote
		}
	case productLogin, door, assetDoor:
		probe = missing && (bare || h.Status != 403 && threat == productLogin)
	}
	switch {
	case probe:
		e.Probes++
		e.Clue = max(e.Clue, int64(h.URL.clue))
	case threat == productLogin || threat == remoteLogin || threat == secret && h.Status == 301:
		e.Doors++
		if posted && redirected {
			e.Marks |= markInside
		} else if posted {
			e.Marks |= markTried
		}
	case threat == door && h.Status == 200 && h.URL.content == page:
		e.Marks |= markInside
	}
	if posted && (threat == remoteLogin || !redirected && (threat == login || threat == productLogin || threat == apiLogin && h.Status >= 400)) {
		e.Guesses++
	}
	isScript := threat != harmless && threat != apiLogin && h.URL.content == page
	if isScript && (missing || bare && h.Status == 301) {
		e.Scripts++
	}
	if missing && (h.URL.content == page && (h.Method == get || isScript) || bare && h.URL.content <= download) {
		e.Missing++
		e.MissingSet |= 1 << (h.URL.pathBit % 64)
	}
	if bare && h.Status == 401 {
		e.Refused++
	}
}

// Merge takes in other requests of the same visitor and day.
func (e *Evidence) Merge(o *Evidence) {
	e.Requests += o.Requests
	e.Earliest, e.Latest, e.Clue = max(e.Earliest, o.Earliest), max(e.Latest, o.Latest), max(e.Clue, o.Clue)
	e.Morning |= o.Morning
	e.Evening |= o.Evening
	e.Marks |= o.Marks
	e.Pages += o.Pages
	e.BarePages += o.BarePages
	e.PageSet |= o.PageSet
	e.BareSet |= o.BareSet
	e.ReferrerSet |= o.ReferrerSet
	e.MissingSet |= o.MissingSet
	e.Assets += o.Assets
	e.Loaded += o.Loaded
	e.Probes += o.Probes
	e.Scripts += o.Scripts
	e.Missing += o.Missing
	e.Doors += o.Doors
	e.Guesses += o.Guesses
	e.Refused += o.Refused
}

func (e *Evidence) has(mark int64) bool { return e.Marks&mark != 0 }

// seconds is the time from the first request to the last.
func (e *Evidence) seconds() int64 { return e.Latest - (longestDay - e.Earliest) }

func ones(set int64) int64 { return int64(bits.OnesCount64(uint64(set))) }

func (e *Evidence) quarters() int64  { return ones(e.Morning) + ones(e.Evening) }
func (e *Evidence) bareHours() int64 { return ones(e.Marks >> hoursShift) }

// hours counts those with a page or a bare asset.
func (e *Evidence) hours() int64 {
	inHours := func(q int64) int64 { return ones((q | q>>1 | q>>2 | q>>3) & 0x1111111111111111) }
	return inHours(e.Morning) + inHours(e.Evening)
}

// different estimates how many different things, of so many in all, went into a set.
func different(set, all int64) int64 { return min(all, estimates[ones(set)]) }

var estimates = func() (table [65]int64) {
	const size = 64 - keptBits
	for n := range table {
		table[n] = math.MaxInt32
		if n < size {
			table[n] = max(int64(-size*math.Log(1-float64(n)/size)), int64(n))
		}
	}
	return table
}()

// isBare reports whether no request had a referrer.
func (e *Evidence) isBare() bool { return e.ReferrerSet == 0 }

// followsLinks reports whether the visitor went from one of its pages to another.
func (e *Evidence) followsLinks() bool {
	return e.has(markLinked) && e.PageSet&e.ReferrerSet != 0 && ones(e.PageSet) > 1
}

// fans reports whether each page that the visitor named as a referrer led to many more.
func (e *Evidence) fans() bool {
	return e.Pages-e.BarePages >= 8 && ones(e.PageSet) >= 2*ones(e.ReferrerSet)+4
}

// referredByOwnPage reports whether a referrer is a page that the visitor asked for, or no more than a site's name.
func (e *Evidence) referredByOwnPage() bool {
	return e.Pages > 0 && (e.PageSet|1<<rootBit)&e.ReferrerSet != 0
}

// loads reports whether the visitor fetched assets as a browser does: with a referrer, or else in a rush with a page.
func (e *Evidence) loads() bool { return e.Loaded > 0 || e.rushes() }

func (e *Evidence) rushes() bool {
	return e.Pages > 0 && e.Assets >= 2*e.quarters() && !e.has(markGuide)
}
