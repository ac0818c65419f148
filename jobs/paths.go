package jobs

import (
	"bytes"

	"logmill/internal/facets"
	"logmill/internal/secrets"
)

// publicPath returns the URL without its query and path parameters such as ;jsessionid=*, so that people's
// requests for a page add up. It is valid until the next call.
func (f *Fetches) publicPath() []byte {
	url := before(secrets.Shown(f.URL), '?')
	if bytes.IndexByte(url, ';') < 0 {
		return url
	}
	f.path = f.path[:0]
	for segment := range bytes.SplitSeq(url, []byte("/")) {
		f.path = append(append(f.path, before(segment, ';')...), '/')
	}
	return f.path[:len(f.path)-1]
}

func before(text []byte, mark byte) []byte {
	if at := bytes.IndexByte(text, mark); at >= 0 {
		return text[:at]
	}
	return text
}

const robotsFile = "/robots.txt"

func isRobotsFile(url []byte) bool {
	return bytes.HasPrefix(url, []byte(robotsFile)) && (len(url) == len(robotsFile) || url[len(robotsFile)] == '?')
}

// IsAsset reports whether a URL's extension is that of something that pages load.
func IsAsset(url string) bool { return facets.IsAsset(url) }
