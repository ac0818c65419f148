package intake

import (
	"logmill/accesslog"
	"logmill/internal/mapreduce"
)

// Scanners keeps one worker's scanner for each format.
type Scanners map[accesslog.Format]*accesslog.Scanner

// Start returns a scanner over a block of a log.
func (s Scanners) Start(log *Log, block *mapreduce.Block) (*accesslog.Scanner, error) {
	scanner := s[*log.Format]
	if scanner == nil {
		var err error
		scanner, err = accesslog.NewScanner(*log.Format)
		if err != nil {
			return nil, err
		}
		s[*log.Format] = scanner
	}
	scanner.Reset(block.Data, block.Header)
	return scanner, nil
}
