package jobs

// Fetches is some requests for one URL that share an Origin and a status, added up. How requests fall into
// Fetches depends on how they are read, so what a job makes of them must not.
type Fetches struct {
	*Origin
	URL    []byte
	Status int
	// Seen has its times in seconds from the start of the week.
	Seen
	Gets int64

	// plain is set if the URL is known to be a bare path in ASCII.
	plain bool
	path  []byte // for publicPath
}

// set makes f one request.
func (f *Fetches) set(r *Request) {
	f.Origin, f.URL, f.Status, f.Seen, f.Gets = r.Origin, r.URL, r.Status, r.seen(), 0
	if string(r.Method) == "GET" {
		f.Gets = 1
	}
}
