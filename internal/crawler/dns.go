package crawler

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	dnsTimeout      = 3 * time.Second
	maxDNSAddresses = 100_000 // asked about by one DNS
	maxReverseNames = 8       // followed for one address
	// After this many lookups in a row time out, the resolver is taken for dead, so that a run does not wait for hours.
	maxDNSTimeouts = 10
	// namedAddress is sure to have a reverse name. It is only ever asked about, never contacted.
	namedAddress = "8.8.8.8"
	// An answer is dated by the time zone that is furthest ahead, so that no request so far is from a later day.
	furthestZone = 14 * time.Hour
)

// DNS confirms addresses by reverse and forward lookups. It is safe for concurrent use.
type DNS struct {
	kept     Answers
	ctx      context.Context
	resolver *net.Resolver
	timeout  time.Duration
	today    int32

	timeouts, failures atomic.Int64
	// seesInternet tells a true "no such name" from that of a resolver cut off from the internet, which says so of all.
	seesInternet func() bool

	mu      sync.Mutex
	lookups map[netip.Addr]*lookup
}

// lookup is what this DNS has asked about one address. Each question is put once, by whoever needs it first.
type lookup struct {
	sync.Mutex
	reverseFailed bool
	failedNames   []string
	answers       []Answer // those kept, and what has been learnt since
	learnt        bool
}

// NewDNS returns a DNS that asks resolver, or the system's when nil, until ctx ends, for what kept does not settle.
// It does not change kept.
func NewDNS(ctx context.Context, resolver *net.Resolver, kept Answers) *DNS {
	today := int32(time.Now().Add(furthestZone).Unix() / secondsPerDay)
	d := &DNS{kept: kept, ctx: ctx, resolver: resolver, timeout: dnsTimeout, today: today, lookups: map[netip.Addr]*lookup{}}
	d.seesInternet = sync.OnceValue(func() bool {
		names, answered := d.reverse(netip.MustParseAddr(namedAddress))
		if answered && len(names) == 0 {
			d.failures.Add(1)
		}
		return len(names) > 0
	})
	return d
}

// Failures returns how many lookups got no answer. Their addresses stay unverified, which a run should mention.
func (d *DNS) Failures() int64 { return d.failures.Load() }

// Fresh returns the answers for each address of which something has been learnt, to be added to those kept.
// A failure is no answer.
func (d *DNS) Fresh() (fresh Answers) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for addr, l := range d.lookups {
		l.Lock()
		if l.learnt {
			fresh = fresh.Add(Answers{addr: l.answers})
		}
		l.Unlock()
	}
	return fresh
}

// TakeIn adds what another DNS has learnt, and how often it failed.
func (d *DNS) TakeIn(fresh Answers, failures int64) {
	d.failures.Add(failures)
	d.mu.Lock()
	defer d.mu.Unlock()
	for addr, answers := range fresh {
		if earlier := d.lookups[addr]; earlier != nil {
			answers = Answers{addr: earlier.answers}.Add(Answers{addr: answers})[addr]
		}
		d.lookups[addr] = &lookup{answers: answers, learnt: true}
	}
}

// verdictOf goes by the last answer before the day if that vouches for the address, and else by the next. So no later
// answer changes a verdict. It also returns the index of the answer that it went by, or would.
func verdictOf(answers []Answer, c *Crawler, day int32) (Verification, int) {
	i, _ := firstFrom(answers, day)
	if i > 0 && answers[i-1].verdict(c, day) == Verified {
		return Verified, i - 1
	}
	if i == len(answers) {
		return Unverified, i
	}
	return answers[i].verdict(c, day), i
}

func (d *DNS) verify(addr netip.Addr, c *Crawler, day int32) Verification {
	verdict, _ := verdictOf(d.kept[addr], c, day)
	if verdict != Unverified {
		return verdict
	}
	l := d.lookupOf(addr)
	if l == nil {
		d.failures.Add(1)
		return Unverified
	}
	l.Lock()
	defer l.Unlock()
	_, i := verdictOf(l.answers, c, min(day, d.today))
	if i == len(l.answers) && !l.reverseFailed {
		names, answered := d.reverse(addr)
		l.reverseFailed = !answered || len(names) == 0 && !d.seesInternet()
		if !l.reverseFailed {
			l.answers, l.learnt = append(l.answers, Answer{d.today, names}), true
		}
	}
	if i < len(l.answers) {
		d.followNames(l, &l.answers[i], addr, c)
	}
	verdict, _ = verdictOf(l.answers, c, day)
	return verdict
}

// lookupOf returns nil once too many addresses have been asked about.
func (d *DNS) lookupOf(addr netip.Addr) *lookup {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lookups[addr] == nil && len(d.lookups) < maxDNSAddresses {
		d.lookups[addr] = &lookup{answers: slices.Clone(d.kept[addr])}
	}
	return d.lookups[addr]
}

func (d *DNS) reverse(addr netip.Addr) (names []Name, answered bool) {
	var hosts []string
	answered = d.ask(func(ctx context.Context) (err error) {
		hosts, err = d.resolver.LookupAddr(ctx, addr.String())
		return err
	})
	if !answered || len(hosts) > maxReverseNames {
		return nil, false
	}
	for _, host := range hosts {
		names = append(names, Name{Host: strings.ToLower(strings.TrimSuffix(host, "."))})
	}
	return names, true
}

// followNames finds where the names in c's domains lead, since anyone can give their own address any reverse name.
func (d *DNS) followNames(l *lookup, answer *Answer, addr netip.Addr, c *Crawler) {
	for _, name := range answer.Names {
		if name.Leads != "" || !c.ownsName(name.Host) || slices.Contains(l.failedNames, name.Host) {
			continue
		}
		name.Leads = d.follow(name.Host, addr)
		if name.Leads == "" {
			l.failedNames = append(l.failedNames, name.Host)
			continue
		}
		*answer, l.learnt = answer.completedBy(Answer{Names: []Name{name}}), true
	}
}

func (d *DNS) follow(host string, addr netip.Addr) (leads string) {
	network := "ip6"
	if addr.Is4() {
		network = "ip4"
	}
	var addrs []netip.Addr
	answered := d.ask(func(ctx context.Context) (err error) {
		addrs, err = d.resolver.LookupNetIP(ctx, network, host+".")
		return err
	})
	switch {
	case slices.ContainsFunc(addrs, func(a netip.Addr) bool { return a.Unmap() == addr }):
		return leadsBack
	case len(addrs) > 0:
		return leadsElsewhere
	case answered && d.seesInternet():
		return leadsNowhere
	}
	return ""
}

// ask makes one lookup, and reports whether it was answered, if only by "no such name".
func (d *DNS) ask(lookUp func(context.Context) error) bool {
	if d.timeouts.Load() >= maxDNSTimeouts {
		d.failures.Add(1)
		return false
	}
	ctx, cancel := context.WithTimeout(d.ctx, d.timeout)
	defer cancel()
	err := lookUp(ctx)
	dnsErr, _ := errors.AsType[*net.DNSError](err)
	if err == nil || dnsErr != nil && dnsErr.IsNotFound {
		d.timeouts.Store(0)
		return true
	}
	if dnsErr != nil && dnsErr.IsTimeout {
		d.timeouts.Add(1)
	}
	d.failures.Add(1)
	return false
}
