package intake

import (
	"logmill/accesslog"
	"logmill/internal/mapreduce"
)

// Scanners keeps one worker's scanner for each format.
type Scanners map[accesslog.Format]*accesslog.Scanner

// Start returns a scanner over a block of a log.
func (s Scanners) Start(log *Log, block *mapreduce.Block) (*accesslog.Scanner, error) {
	format := log.formatAt(block.Offset)
	scanner := s[*format]
	if scanner == nil {
		var err error
		scanner, err = accesslog.NewScanner(*format)
		if err != nil {
			return nil, err
		}
		s[*format] = scanner
	}
	scanner.Reset(block.Data, block.Header)
	return scanner, nil
}
