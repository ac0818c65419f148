package accesslog

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// jsonVendors lists the keys that each producer gives each role. A dot steps into an object, or is
// part of the key; case does not matter. Of two keys with a value in one line, the earlier here wins.
var jsonVendors = []struct {
	name string
	keys [roleCount]string
}{
	{"caddy", [roleCount]string{
		roleClient: "request.client_ip request.remote_ip request.remote_addr", roleForwarded: "request.headers.X-Forwarded-For",
		roleHost: "request.host", roleMethod: "request.method", roleURL: "request.uri",
		roleReferrer: "request.headers.Referer", roleAgent: "request.headers.User-Agent", roleOther: "logger",
	}},
	{"traefik", [roleCount]string{
		roleClient: "ClientHost ClientAddr", roleForwarded: "request_X-Forwarded-For request_X-Real-Ip",
		roleHost: "RequestHost", roleMethod: "RequestMethod", rolePath: "RequestPath",
		roleReferrer: "request_Referer", roleAgent: "request_User-Agent",
		roleTime: "StartUTC StartLocal", roleStatus: "DownstreamStatus", roleSize: "DownstreamContentSize",
	}},
	{"cloudflare", [roleCount]string{
		roleClient: "ClientIP", roleHost: "ClientRequestHost", roleMethod: "ClientRequestMethod",
		roleURL: "ClientRequestURI", rolePath: "ClientRequestPath",
		roleReferrer: "ClientRequestReferer", roleAgent: "ClientRequestUserAgent",
		roleTime: "EdgeStartTimestamp EdgeEndTimestamp", roleStatus: "EdgeResponseStatus",
		roleSize: "EdgeResponseBytes EdgeResponseBodyBytes",
	}},
	{googleCloud, [roleCount]string{
		roleClient: "httpRequest.remoteIp", roleMethod: "httpRequest.requestMethod", roleURL: "httpRequest.requestUrl",
		roleReferrer: "httpRequest.referer", roleAgent: "httpRequest.userAgent",
		roleStatus: "httpRequest.status", roleSize: "httpRequest.responseSize",
	}},
	{"json", [roleCount]string{
		roleClient: "remote_addr remote_ip remoteAddr remoteIP remote_address client_ip client_addr remote_host " +
			"client src_ip source_ip ip remote client.ip source.ip",
		roleForwarded: "http_x_forwarded_for x_forwarded_for x-forwarded-for x_forward_for forwarded_for xff " +
			"proxy_add_x_forwarded_for http_cf_connecting_ip http_x_real_ip x_real_ip real_ip",
		roleHost:     "vhost virtual_host http_host request_host domain authority host server_name url.domain",
		roleMethod:   "request_method method http_method verb http.request.method",
		roleURL:      "request_uri requestURI request_url url.original",
		rolePath:     "url uri path request_path url.path",
		roleQuery:    "args query_string request_query query url.query",
		roleRequest:  "request request_line",
		roleReferrer: "http_referer http_referrer referer referrer http.request.referrer",
		roleAgent:    "http_user_agent user_agent userAgent user-agent http_agent agent ua user_agent.original",
		roleTime:     "time_iso8601 time_local timestamp @timestamp ts msec start_time datetime time",
		roleDate:     "date",
		roleStatus:   "status_code statusCode response_status response_code http_status status response code http.response.status_code",
		roleSize: "body_bytes_sent bytes_sent bytesSent response_size response_bytes response_length body_bytes bytes_out bytes size " +
			"http.response.body.bytes",
	}},
}

const googleCloud = "google-cloud"

// mappingRoles are the names on the left of a user's key mapping.
var mappingRoles = map[string]role{
	"client": roleClient, "forwarded": roleForwarded, "host": roleHost, "method": roleMethod, "url": roleURL,
	"path": rolePath, "query": roleQuery, "request": roleRequest, "referrer": roleReferrer, "agent": roleAgent,
	"time": roleTime, "date": roleDate, "status": roleStatus, "bytes": roleSize,
}

const (
	longestPath = 8   // steps in a user's key
	longestKey  = 255 // bytes in a user's key
)

// parseMapping reads "time=ts,client=peer.ip" or {"time": "ts", "client": "peer.ip"}.
func parseMapping(spec string) (mapped [roleCount]string, err error) {
	pairs := map[string]string{}
	if strings.HasPrefix(spec, "{") {
		if err := json.Unmarshal([]byte(spec), &pairs); err != nil {
			return mapped, fmt.Errorf("the key mapping is not an object of strings: %w", err)
		}
	} else {
		for pair := range strings.SplitSeq(strings.TrimRight(spec, ", "), ",") {
			name, key, _ := strings.Cut(pair, "=")
			pairs[strings.TrimSpace(name)] = strings.TrimSpace(key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		r, key := mappingRoles[strings.Replace(strings.ToLower(name), "referer", "referrer", 1)], pairs[name]
		switch {
		case r == ignored:
			return mapped, fmt.Errorf("the key mapping names %q, which is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(mappingRoles)), ", "))
		case key == "" || len(key) > longestKey || strings.Count(key, ".") >= longestPath || strings.Contains(key, "="):
			return mapped, fmt.Errorf("the key mapping needs %s=KEY, with commas between pairs and a key of at most %d bytes and %d steps", name, longestKey, longestPath)
		}
		mapped[r] = key
	}
	return mapped, nil
}
