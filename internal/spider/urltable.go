package spider

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"logmill/internal/spider/inventory"
)

// maxTitleRows is how many rows may stand above an export's first URL, its headings among them.
const maxTitleRows = 50

// urlHeading matches what crawlers and search consoles call the column of a page's own URL.
var urlHeading = regexp.MustCompile(`(?i)^\s*(address|adresse|loc|(full |page )?ur[il]s?|(top )?pages?)\s*$`)

func isURL(text string) bool {
	_, err := inventory.Resolve(nil, text)
	return err == nil
}

// parseExport reads a table with a column of URLs, as a crawler exports it. It reports false for any other text.
func parseExport(text string) (s sitemap, isTable bool, err error) {
	for _, separator := range "\t;,|" {
		reader := readerOf(text, separator)
		headings, first := readToFirstURL(reader)
		if len(first) < 2 || len(headings) != len(first) && (isOneHeading(headings) || !hasEvenRows(text, separator, len(first))) {
			continue
		}
		column := slices.IndexFunc(headings, urlHeading.MatchString)
		if column < 0 || column >= len(first) || !isURL(first[column]) {
			column = slices.IndexFunc(first, isURL)
		}
		s.pages, err = readColumn(reader, first, column)
		return s, true, err
	}
	return s, false, nil
}

func readerOf(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	return reader
}

// readToFirstURL returns the first row that has a URL, or nil, and the last row above it that is not blank.
func readToFirstURL(reader *csv.Reader) (above, first []string) {
	for range maxTitleRows + 1 {
		row, err := reader.Read()
		switch {
		case err != nil:
			return nil, nil
		case slices.ContainsFunc(row, isURL):
			return above, row
		case strings.Join(row, "") != "":
			above = row
		}
	}
	return nil, nil
}

func isOneHeading(row []string) bool { return len(row) == 1 && urlHeading.MatchString(row[0]) }

// hasEvenRows tells a table without headings from a list in which some URLs have the separator in them.
func hasEvenRows(text string, separator rune, cells int) bool {
	rows, _ := readerOf(text, separator).ReadAll() // with lazy quotes any text reads
	rows = slices.DeleteFunc(rows, func(row []string) bool { return !slices.ContainsFunc(row, isURL) })
	return (len(rows) > 1 || separator == '\t') && !slices.ContainsFunc(rows, func(row []string) bool { return len(row) != cells })
}

// readColumn returns a column's cells from a row on, without the empty ones.
func readColumn(reader *csv.Reader, row []string, column int) (urls []string, err error) {
	for ; err == nil; row, err = reader.Read() {
		if column >= len(row) || strings.TrimSpace(row[column]) == "" {
			continue
		}
		if _, err := inventory.Resolve(nil, row[column]); err != nil {
			line, _ := reader.FieldPos(column)
			return nil, fmt.Errorf("line %d, column %d: %w", line, column+1, err)
		}
		urls = append(urls, row[column])
	}
	if errors.Is(err, io.EOF) {
		return urls, nil
	}
	return nil, err
}
