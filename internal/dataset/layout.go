// Package dataset keeps an output folder: a manifest of files, changed only by an atomic commit.
//
// Invariants, from which the write order in commit.go follows:
//
//  1. The commit with the highest number names the manifest in force. A number is never reused.
//  2. Every file of that manifest is whole, either where it was staged or where it is published.
//  3. A published file has one stable name and is replaced in one step, so no row stands twice.
//  4. Nothing is deleted that the manifest in force, or a run that can still commit, refers to.
package dataset

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"logmill/hdfsio"
)

// Format is the version of the folder's layout and state that this program writes. It reads every earlier one.
const Format = 2

// Requests starts the name of a file that is published with the stored requests. Those that are not segments go
// on with an underscore, so that query engines pass over them.
const Requests = "requests/"

// Private starts the name of a file that is never published. Any other name is a path under the folder.
const Private = "private/"

const (
	stateFolder   = "state"
	commitsFolder = "commits"
	runsFolder    = "runs"
	tablesFolder  = "tables/"
	partSuffix    = ".parquet"
	stagedSuffix  = ".staged"
	manifestName  = Private + "manifest.json"
	// spareManifest is a copy from which [Mend] starts if the manifest is lost.
	spareManifest = Requests + "_manifest.json"
)

// The published files besides the tables.
const (
	ReportFile  = "report.html"
	SummaryFile = "run.json"
)

// SpiderFolder is the spider's own, under state/; no commit touches it.
const SpiderFolder = "spider"

// folder is the path of an output folder.
type folder string

func (f folder) join(elem ...string) string { return hdfsio.Join(string(f), elem...) }

func (f folder) commit(number int) string {
	return f.join(stateFolder, commitsFolder, fmt.Sprintf("%06d", number), "commit.json")
}

func (f folder) run(run string) string { return f.join(stateFolder, runsFolder, run) }

// staged returns where a run writes a file. It makes no folders for the name, which keeps syncing cheap.
func (f folder) staged(run, name string) string {
	return hdfsio.Join(f.run(run), stagedBase(name))
}

func stagedBase(name string) string {
	if rest, private := strings.CutPrefix(name, Private); private {
		return strings.ReplaceAll(rest, "/", ".")
	}
	return strings.ReplaceAll(name, "/", ".") + stagedSuffix
}

// changeOf returns the run of the change that a run belongs to. A task's attempt stages its files as the run CHANGE/task-ID.
func changeOf(run string) string {
	change, _, _ := strings.Cut(run, "/")
	return change
}

// runNumber returns the commit number that a run's folder was staged for.
func runNumber(run string) (int, bool) {
	digits, _, found := strings.Cut(run, "-")
	number, err := strconv.Atoi(digits)
	return number, found && err == nil
}

// PartName returns the name of one file of a table.
func PartName(table, part string) string { return tablesFolder + table + "/" + part + partSuffix }

var ownFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(|.*/)state/(commits/\d{6,}/commit\.json|runs/\d{6,}-[a-z2-7]{10}/[^/]+)$`)
})

// Outputs recognises output folders by the files that they hold, whatever links lead to them.
type Outputs []string

// Add takes note of a file's output folder, if the file shows that there is one.
func (o *Outputs) Add(path string) {
	if !strings.Contains(path, stateFolder) {
		return
	}
	if match := ownFile().FindStringSubmatch(filepath.ToSlash(path)); match != nil && !slices.Contains(*o, match[1]) {
		*o = append(*o, match[1])
	}
}

// Hold reports whether a file is one that logmill wrote to one of the folders.
func (o Outputs) Hold(path string) bool {
	return slices.ContainsFunc(o, func(root string) bool {
		rest, inside := strings.CutPrefix(filepath.ToSlash(path), root)
		name, _, _ := strings.Cut(rest, "/")
		return inside && (name == stateFolder || name+"/" == tablesFolder || name+"/" == Requests || name == ReportFile || name == SummaryFile)
	})
}

var segmentFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}-\d\d-\d\d-[a-z2-7]{13}\.parquet$`) })
