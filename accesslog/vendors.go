package accesslog

import (
	"math/bits"
	"slices"
	"sync"
)

// To add a vendor, add a line to layouts if its fields have places, or its names to fieldNames and perhaps
// a line to dialects if they have names. Then put a sample in testdata/vendors.

// layout is a well-known format, spelt as a log_format. $_ is a field that is of no use, $_zoneless is
// $time_local without the offset, and two spaces stand for any number. Layouts that share a name are
// varieties of one vendor's, and are tried in order.
type layout struct {
	name, spec string
	absolute   absoluteURLs
	// amend, if set, may change the request and the verdict after the pattern has been tried.
	amend func(p *patternParser, l *line, r *Request, v verdict) verdict
}

const (
	haproxy = "haproxy"

	balancerFields = `$time_iso8601 $_ $remote_addr $_ $request_processing_time $target_processing_time $response_processing_time ` +
		`$status $_ $_ $bytes_sent "$request" "$http_user_agent" $_`
	envoyFields        = `$_ $bytes_sent $duration_ms $_ "$http_x_forwarded_for" "$http_user_agent" "$_" "$host" "$_"`
	proxyManagerFields = `$status - $request_method $_ $host "$request_uri" [Client $remote_addr] [Length $body_bytes_sent] [Gzip $_] `

	iisFields = "date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) cs(Referer) " +
		"sc-status sc-substatus sc-win32-status time-taken"
	cloudFrontFields = "date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status cs(Referer) " +
		"cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header cs-protocol cs-bytes " +
		"time-taken x-forwarded-for ssl-protocol ssl-cipher x-edge-response-result-type cs-protocol-version fle-status " +
		"fle-encrypted-fields c-port time-to-first-byte x-edge-detailed-result-type sc-content-type sc-content-len " +
		"sc-range-start sc-range-end"
)

var layouts = []layout{
	{"alb", `$_ ` + balancerFields, takeHost, skipConnections},
	{"elb", balancerFields, takeHost, skipConnections},
	{"s3", `$_ $host [$time_local] $remote_addr $_ $_ $_ $_ "$request" $status $_ $bytes_sent $_ $duration_ms $_ "$http_referer" "$http_user_agent" $_`, dropHost, amendS3},
	{haproxy, `$remote_addr [$_zoneless] $_ $_ $_timers $status $bytes_sent $_other"$request"`, dropHost, amendHAProxy},
	{"ssl_request", `[$time_local] $remote_addr TLS$_ $_ "$request" $bytes_sent`, keepAbsolute, nil},
	{"istio", `[$time_iso8601] "$request" $status $_ "$_" "$_" ` + envoyFields + ` $_ $_ $_ $remote_addr $_`, takeHost, skipConnections},
	{"istio", `[$time_iso8601] "$request" $status $_ $_ $_ "$_" ` + envoyFields + ` $_ $_ $_ $remote_addr $_`, takeHost, skipConnections},
	{"istio", `[$time_iso8601] "$request" $status $_ "$_" ` + envoyFields + ` $_ $_ $_ $remote_addr $_`, takeHost, skipConnections},
	{"envoy", `[$time_iso8601] "$request" $status $_ ` + envoyFields, takeHost, skipConnections},
	{"nginx-proxy-manager", `[$time_local] $_ $upstream_status ` + proxyManagerFields + `[Sent-to $_] "$http_user_agent" "$http_referer"`, keepAbsolute, nil},
	{"nginx-proxy-manager", `[$time_local] ` + proxyManagerFields + `"$http_user_agent" "$http_referer"`, keepAbsolute, nil},
	{"npmplus", `[$time_local] $host $remote_addr $request_time "$request" $status $body_bytes_sent $_ $http_referer $http_user_agent`, keepAbsolute, nil},
	{"kinsta", `$host $remote_addr [$time_local] $request_method "$request_uri" $_ $status "$http_referer" "$http_user_agent" $http_x_forwarded_for "$_" $_ $_ $body_bytes_sent $request_time $_`, keepAbsolute, nil},
	{"wpengine", `$time_local|v1|$remote_addr|$host|$status|$body_bytes_sent|$_|$_|$request_time|$request|$_`, keepAbsolute, nil},
	{"bunny", `$_|$status|$msec|$bytes_sent|$_|$remote_addr|$http_referer|$request_uri|$_|$http_user_agent|$_`, takeHost, nil},
	{"alibaba", `[$time_local] $remote_addr $_ $duration_ms "$http_referer" "$request" $status $_ $bytes_sent $_ "$http_user_agent" "$_"`, takeHost, nil},
	{"squid", `$msec  $duration_ms $remote_addr $_/$status $bytes_sent $request_method $request_uri $_`, takeHost, nil},
}

// dialect is what a producer of named fields does in its own way.
type dialect struct {
	name  string
	signs string // names that no other producer uses, spelt as in fieldNames
	timer string // the name of its response time, if that name does not tell the unit
	unit  unit   // the unit of that field
}

const (
	cloudFront  = "cloudfront"
	akamai      = "akamai"
	googleCloud = "google-cloud"
	shipper     = "shipper"
)

// dialects are tried in order.
var dialects = []dialect{
	{"kong", "=latencies.request =latencies.kong", "", noUnit},
	{"caddy", "=request.remote_ip =request.client_ip =request.remote_addr", "duration", seconds},
	{"traefik", "DownstreamStatus", "duration", nanoseconds},
	{"cloudflare", "EdgeResponseStatus ClientRequestMethod", "", noUnit},
	{googleCloud, "httpRequest.requestMethod httpRequest.requestUrl", "", noUnit},
	{cloudFront, "x-edge-location x-edge-request-id x-edge-result-type x-host-header host_header DistributionId timestamp(ms) fle-status", "timetaken", seconds},
	{akamai, "reqTimeSec cliIP", "", noUnit},
	{"envoy", "response_flags downstream_remote_address upstream_cluster x-envoy-origin-path", "duration", milliseconds},
	{"azure", "=properties.httpStatusCode trackingReference originalRequestUriWithArgs", "timetaken", seconds},
	{"vercel", "=proxy.path", "", noUnit},
	{"netlify", "deploy_id", "duration", milliseconds},
	{"heroku", "dyno", "", noUnit},
	{"s3", "bucketowner", "totaltime", milliseconds},
	{"w3c", "sc-status cs-method", "timetaken", secondsIfFraction},
	// These name the machine that wrote the log as its host.
	{shipper, "file source_type sourcetype splunk_server", "", noUnit},
}

// dialectSet has a bit for each of the dialects whose signs a record shows.
type dialectSet uint32

var cloudFrontBit, akamaiBit, googleCloudBit, shipperBit = dialectBit(cloudFront), dialectBit(akamai), dialectBit(googleCloud), dialectBit(shipper)

func dialectBit(name string) dialectSet {
	return 1 << slices.IndexFunc(dialects, func(d dialect) bool { return d.name == name })
}

// vendor returns the name of the first dialect, or "".
func (s dialectSet) vendor() string {
	s &^= shipperBit
	if s == 0 {
		return ""
	}
	return dialects[bits.TrailingZeros32(uint32(s))].name
}

// unitOf returns the unit of a duration's field.
func (s dialectSet) unitOf(f *field) unit {
	for ; s != 0 && f.unit == noUnit; s &= s - 1 {
		if d := &dialects[bits.TrailingZeros32(uint32(s))]; d.timer == f.name {
			return d.unit
		}
	}
	return f.unit
}

// layoutPatterns are the compiled layouts, in the same order.
var layoutPatterns = sync.OnceValue(func() []pattern {
	compiled := make([]pattern, len(layouts))
	for i, vendor := range layouts {
		var err error
		compiled[i], err = compilePattern(vendor.spec)
		if err != nil {
			panic(err)
		}
	}
	return compiled
})

// skipConnections skips the connections of a TCP listener, which have neither request nor status.
func skipConnections(_ *patternParser, _ *line, r *Request, v verdict) verdict {
	if v == counted && r.Status == 0 && len(r.Method) == 0 {
		return skipped
	}
	return v
}

// amendS3 skips what S3 does by itself, such as expiring or copying an object.
func amendS3(_ *patternParser, l *line, r *Request, v verdict) verdict {
	if v == counted && len(r.Method) > 0 {
		return v
	}
	for _, operation := range [...]string{" S3.", " BATCH.", "_GET "} {
		if contains(l.bytes(), operation) {
			return skipped
		}
	}
	return v
}
