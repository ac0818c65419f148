package accesslog

import (
	"slices"
	"strings"
	"sync"
)

// fieldNames is the one list of names for JSON keys, columns, W3C fields, LTSV and key=value pairs.
//
// Case and punctuation do not matter, except that a name marked with "=" matches only with its dots.
// A response time's name may end in a colon and its unit.
//
// If a record has several names for one role, those before the "|" win over the vaguer ones after it.
// Next the name that is nested less deeply wins, and last the one that is listed earlier.
var fieldNames = [roleCount]string{
	roleClient: `=request.client_ip =request.remote_ip ClientHost ClientAddr httpRequest.remoteIp =proxy.clientIp c-ip cs-ip cliIP
		remote_addr remote_ip remote_address downstream_remote_address client_ip client.address client_ip_address remote_ip_address |
		remote_host client src_ip source_ip source.address request_ip visitor_ip user_ip ip ip_address remote src c-dns peer.address`,
	roleForwarded: `http_x_forwarded_for x-forwarded-for cs(X-Forwarded-For) request_X-Forwarded-For x_forward_for x-forwarded-ip
		forwarded_for xff fwd proxy_add_x_forwarded_for originalip http_cf_connecting_ip cf-connecting-ip cs(CF-Connecting-IP)
		http_true_client_ip true-client-ip http_x_real_ip x-real-ip cs(X-Real-IP) request_X-Real-Ip real_ip | forwarded`,
	roleHost: `=proxy.host x-host-header host_header originalHost ClientRequestHost vhost virtual_host http_host request_host reqHost
		cs-host clientRequestHTTPHost requested_domain requested_host =properties.hostName url.domain url.host =server.address |
		domain authority domain_name uri_domain bucket_name`,
	roleBareHost: `| host server_name site`,
	roleMethod: `ClientRequestMethod request_method http_method http.request.method cs-method reqMethod request_verb http_verb
		clientRequestHTTPMethodName |
		method verb`,
	roleURL: `=proxy.path originalRequestUriWithArgs ClientRequestURI x-envoy-origin-path x-envoy-original-path request_uri request_url
		url.original http.target url.full http.url original_url full_url`,
	rolePath: `cs-uri cs-uri-stem ClientRequestPath request_path reqPath url.path http_path |
		url uri path uri_path uri_stem req_url req_uri`,
	roleQuery:    `cs-uri-query ClientRequestQuery queryStr query_string request_query request_query_string url.query uri_query | args query`,
	roleRequest:  `request_line http_request | request req`,
	roleReferrer: `ClientRequestReferer http_referer http_referrer cs(Referer) cs(Referrer) | referer referrer`,
	roleAgent: `ClientRequestUserAgent http_user_agent cs(User-Agent) user_agent user_agent.original user_agent_string http_agent |
		agent ua`,
	roleTime: `=proxy.timestamp StartUTC StartLocal EdgeStartTimestamp time_iso8601 time_local reqTimeSec timestamp(ms) request_datetime
		request_timestamp time_utc | timestamp ts msec start_time started_at datetime time event_time log_time TimeGenerated
		timestamp_utc datetime_utc time_start uhrzeit heure hora`,
	roleDate: `| date date-local date-utc log_date datum fecha`,
	roleEnd:  `EdgeEndTimestamp`,
	roleStatus: `=proxy.statusCode DownstreamStatus EdgeResponseStatus elb_status_code sc-status httpRequest.status http.response.status_code
		http_status_code http_response_code | status_code response_status response_code http_status response_status_code
		http_code status response code`,
	roleSize: `DownstreamContentSize EdgeResponseBytes EdgeResponseBodyBytes sc-bytes body_bytes_sent bytes_sent sent_bytes response_size
		response_bytes response_length response_body_size responseByteSize http.response.body.bytes http.response.body.size
		http.response.bytes response_content_length resp_body_size | body_bytes bytes_out bytes_written bytes size length`,
	roleDuration: `request_time:s reqtime:s rt:s reqtime_microsec:us TimeTakenMS:ms turnAroundTimeMSec:ms target_processing_time:s
		backend_processing_time:s =event.duration:ns =latencies.request:ms responseLatency:ms ResponseDurationMs:ms EdgeTimeToFirstByteMs:ms |
		duration time-taken latency latency_human response_time request_duration elapsed elapsed_time time_elapsed total_time service`,
	roleWait:     `request_processing_time`,
	roleTransfer: `response_processing_time transferTimeMSec`,
	roleLine:     `_raw =event.original | log message short_message textPayload line content body msg`,
	roleOther:    `| logger`,
}

// unitEndings give a unit to any name of a duration, as in duration_ms.
var unitEndings = map[unit]string{
	seconds: "s sec secs seconds", milliseconds: "ms msec msecs millis milliseconds",
	microseconds: "us usec micros microseconds", nanoseconds: "ns nanos nanoseconds",
}

// endings give a role to any name that ends so, such as visitor_user_agent, as a last resort.
var endings = []struct {
	text string
	role role
}{{"useragent", roleAgent}, {"referer", roleReferrer}, {"referrer", roleReferrer}, {"forwardedfor", roleForwarded}}

// foreignObjects hold what is not the request's own, or what a client can fill as it likes.
var foreignObjects = strings.Fields(`upstream origin backend target destination server host agent observer service route tries tls
	geo geoip kubernetes docker container cloud resource labels process file user consumer error err exception
	query querystring params parameters args cookie cookies body form respheaders responseheaders referer referrer useragent`)

// headerNames are all that counts among a request's headers, as a client can send any.
var headerNames = strings.Fields("host useragent referer xforwardedfor xrealip cfconnectingip trueclientip")

// field is what a name means. The zero value is a name of no use.
type field struct {
	name     string // without case or punctuation
	role     role
	unit     unit
	rank     uint16 // higher wins
	dialects dialectSet
}

// Ranks below those of names. A value gives way to any other if it is empty or not of its role's shape.
const (
	emptyRank = 1 + iota
	misfitRank
	endingRank
	mappedRank = 1<<16 - 1

	deepestRanked = 15
	depthStep     = 1 << 8
	preferredRank = 1 << 14
)

var knownFields = sync.OnceValue(func() map[string]field {
	known := map[string]field{}
	add := func(name string, f field) {
		if _, taken := known[name]; !taken {
			f.name = name
			known[name] = f
		}
	}
	for r, names := range fieldNames {
		rank := uint16(preferredRank + (deepestRanked+1)*depthStep - 1)
		for name := range strings.FieldsSeq(names) {
			rank--
			if name == "|" {
				rank -= preferredRank
				continue
			}
			name, unitName, _ := strings.Cut(name, ":")
			add(listedName(name), field{role: role(r), unit: unitNames[unitName], rank: rank})
			for u, spellings := range unitEndings {
				for ending := range strings.FieldsSeq(spellings) {
					if role(r) == roleDuration && name != "service" {
						add(listedName(name)+ending, field{role: roleDuration, unit: u, rank: rank | preferredRank})
					}
				}
			}
		}
	}
	for i, d := range dialects {
		for sign := range strings.FieldsSeq(d.signs) {
			add(listedName(sign), field{role: roleSign, rank: deepestRanked * depthStep})
			f := known[listedName(sign)]
			f.dialects |= 1 << i
			known[listedName(sign)] = f
		}
	}
	return known
})

func listedName(name string) string {
	if dotted, ok := strings.CutPrefix(name, "="); ok {
		return strings.Join(nameSteps(dotted), ".")
	}
	return strings.Join(nameSteps(name), "")
}

// nameSteps divides a name at its dots, and leaves only small letters and digits.
func nameSteps(name string) []string {
	return strings.Split(strings.Map(func(c rune) rune {
		if c < 0x80 && !isLetter(byte(c)) && !isDigit(byte(c)) && c != '.' {
			return -1
		}
		return c
	}, strings.ToLower(name)), ".")
}

// lookUpField tells what a name means. Dots lead into objects, at any depth.
func lookUpField(name string) field {
	if name == "" || len(name) > longestKey {
		return field{}
	}
	steps := nameSteps(name)
	if last := len(steps) - 1; last > 0 && steps[last] == "keyword" { // as Kibana exports a column
		steps = steps[:last]
	}
	if len(steps) > deepestRanked {
		return field{}
	}
	last, known := steps[len(steps)-1], knownFields()
	var sign field
	for depth := range steps {
		outer := steps[:depth]
		if depth > 0 && slices.Contains(foreignObjects, outer[depth-1]) {
			return field{}
		}
		inResponse := slices.ContainsFunc(outer, func(s string) bool { return s == "response" || s == "res" })
		inHeaders := depth > 0 && strings.Contains(outer[depth-1], "header")
		if inHeaders && (inResponse || depth < len(steps)-1 || !slices.Contains(headerNames, last)) {
			return field{}
		}
		f, found := known[strings.Join(steps[depth:], ".")]
		if !found {
			f, found = known[strings.Join(steps[depth:], "")]
		}
		f.dialects |= sign.dialects
		if f.role == roleSign { // the last steps may yet have a role
			sign = f
		}
		if !found || f.role == roleSign {
			continue
		}
		inRequest := slices.ContainsFunc(outer, func(s string) bool { return s == "request" || s == "req" })
		if inRequest && f.role == roleSize || inResponse && f.role != roleSize && f.role != roleStatus && f.role != roleDuration {
			return field{}
		}
		f.rank -= uint16(depth) * depthStep
		if inHeaders && f.role == roleBareHost {
			f.role = roleHost
		} else if f.role == roleTime && name[0] == '@' { // a shipper's time of arrival, perhaps
			f.rank--
		}
		return f
	}
	for _, ending := range endings {
		if strings.HasSuffix(last, ending.text) {
			return field{name: last, role: ending.role, rank: endingRank}
		}
	}
	return sign
}
