package intake

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"logmill/hdfsio"
	"logmill/hdfsio/codec"
	"logmill/internal/dataset"
)

// MaxMembers is how many files an archive may hold, with those of the archives in it.
const MaxMembers = 100_000

// ErrTooMany is the error for an archive of more than MaxMembers.
var ErrTooMany = fmt.Errorf("it holds more than %d files, which is the limit: %w", MaxMembers, codec.ErrLimit)

// maxMemberName is longer than any name that a file system allows for a log.
const maxMemberName = 1024

// members collects the files of one archive. A member stays where it is if it can be read from there, and is otherwise
// copied to a spool, so that a compressed tar is unpacked once.
type members struct {
	Listing
	lister  *Lister
	archive *File
	input   Input
	packing []codec.Codec // around each member
	layers  int           // how many more codecs and containers a member may have
	// spare is what is left of the archive's budget once the members have their own sizes.
	spare int64
	// weights share out the spare bytes among the Inputs, for those that are packed in turn.
	weights []int64
	seen    int
	spool   *spool
}

// Members lists the files in a zip or tar, each as an input named archive/member. A zip or Parquet file that is itself
// compressed gives one input of the same name. It is safe for concurrent use.
func (l *Lister) Members(ctx context.Context, input Input, archive *File) (Listing, error) {
	key := archiveKey{archive.Name, archive.Fingerprint}
	if listing, ok := l.unpacked.Load(key); ok {
		return listing.(Listing), nil
	}
	m := &members{lister: l, archive: archive, input: input, packing: archive.packing, layers: archive.Budget.Layers - 1, spare: archive.Budget.Bytes}
	defer m.releaseSpool()
	if m.layers < 0 {
		return Listing{}, archive.Check(codec.ErrTooDeep)
	}
	var err error
	switch archive.Codec {
	case codec.Zip:
		err = m.listZip(ctx)
	case codec.Tar:
		err = m.listTar(ctx, &tarSource{r: archive.section(), seekable: true})
	default:
		err = m.unpack(ctx)
	}
	if err = archive.Check(err); err != nil {
		return Listing{}, err
	}
	m.finish()
	if !archive.Codec.IsContainer() { // a run that starts again finds them in the spool
		l.unpacked.Store(key, m.Listing)
	}
	return m.Listing, nil
}

type archiveKey struct {
	name        string
	fingerprint uint64
}

// unpack lists a container that lies under codecs.
func (m *members) unpack(ctx context.Context) error {
	content, err := m.archive.Content(0)
	if err != nil {
		return err
	}
	defer content.Close()
	m.layers -= len(content.codecs)
	if content.inner == codec.Tar {
		return m.listTar(ctx, &tarSource{r: content})
	}
	m.layers, m.packing = m.layers+1, m.packing[:len(m.packing)-1] // the copy is still that container
	return m.copyIn(ctx, m.archive.Name, content, 0)
}

// admit returns the name of a member as an input, or "" if it is passed over.
func (m *members) admit(member string) (name string, err error) {
	m.seen++
	if m.seen > MaxMembers {
		return "", ErrTooMany
	}
	member = strings.Map(func(r rune) rune {
		if r == '\\' {
			return '/'
		} else if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, member[:min(len(member), maxMemberName)])
	name = m.archive.Name
	for part := range strings.SplitSeq(path.Clean("/" + member)[1:], "/") {
		name += "/" + part
		if part == "__MACOSX" || part == ".DS_Store" || strings.HasPrefix(part, "._") {
			return "", nil
		}
		if reason := hdfsio.SkipReason(name, m.lister.Exclude); reason != "" {
			if n := len(m.Skipped); n == 0 || m.Skipped[n-1].Path != name {
				m.Skipped = append(m.Skipped, hdfsio.Skipped{Path: name, Reason: reason})
			}
			return "", nil
		}
	}
	return name, nil
}

// take counts a member's unpacked size against the archive's budget.
func (m *members) take(name string, size int64) error {
	if size < 0 || size > m.spare {
		return fmt.Errorf("at %s, %w", name, codec.ErrTooLarge)
	}
	m.spare -= size
	return nil
}

// addInPlace adds a member that lies at an offset of the archive, and returns it.
func (m *members) addInPlace(name string, offset, stored, size int64) *Log {
	log := m.add(name, m.input.Path, m.archive.Offset+offset, stored, size, stored)
	log.spooled = m.archive.spooled
	if !log.spooled {
		m.Inputs[len(m.Inputs)-1].Info = m.archive.stored.Info()
	}
	return log
}

func (m *members) add(name, path string, offset, stored, size, weight int64) *Log {
	log := &Log{Name: name, Member: true, Offset: offset, Bytes: stored, Budget: codec.Budget{Layers: m.layers, Bytes: size},
		archive: m.archive.InputName(), packing: m.packing}
	m.Inputs = append(m.Inputs, Input{Input: hdfsio.Input{Info: hdfsio.Info{Path: path, Readers: m.input.Readers}, Pipe: m.input.Pipe}, Name: name, member: log})
	m.weights = append(m.weights, weight)
	return log
}

// finish shares out the budget, and drops the files of any output folder that was packed with the logs.
func (m *members) finish() {
	total := int64(1)
	var outputs dataset.Outputs
	for i, input := range m.Inputs {
		total += m.weights[i]
		outputs.Add(input.Name)
	}
	for i, input := range m.Inputs {
		input.member.Budget.Bytes += int64(float64(m.spare) * float64(m.weights[i]) / float64(total))
	}
	m.Inputs = slices.DeleteFunc(m.Inputs, func(input Input) bool { return outputs.Hold(input.Name) })
}
