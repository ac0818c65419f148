package plan

import "logmill/internal/heaplimit"

const (
	// About so much is held for each file that is listed, and so much more for each that is opened.
	listedBytes, openedBytes = 200, 800
	// slack fits into any budget.
	slack = 4 << 20
)

var roomForFiles heaplimit.Room

func makeRoomFor(listed, opened int) {
	if bytes := int64(listed)*listedBytes + int64(opened)*openedBytes; bytes > slack {
		roomForFiles.Resize(bytes)
	}
}
