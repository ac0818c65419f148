package intake

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"logmill/accesslog"
	"logmill/hdfsio/codec"
)

// The methods of a zip's members, besides stored and deflated, whose data is a stream that tells its own codec.
const zipBzip2, zipZstd, zipXz = 12, 93, 95

// maxZipDirectory bounds the memory for a zip's list of members, before they can be counted.
const maxZipDirectory = 256 * MaxMembers

// Deflated is what a zip's directory says of a member's content.
type Deflated struct{ CRC, Size uint32 }

// asGzip gives a member's data the header and trailer of gzip, whose decoder then unpacks and checks it.
func (d *Deflated) asGzip(data io.Reader) io.Reader {
	trailer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, d.CRC), d.Size)
	return io.MultiReader(strings.NewReader("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"), data, bytes.NewReader(trailer))
}

func (m *members) listZip(ctx context.Context) error {
	file := &rationedReader{ReaderAt: m.archive.section(), left: maxZipDirectory}
	archive, err := zip.NewReader(file, m.archive.Bytes)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // no name is ever used as a path
		return damaged(codec.Zip, err)
	}
	if err := refuseDocument(archive); err != nil {
		return err
	}
	for _, member := range archive.File {
		if !member.Mode().IsRegular() {
			continue
		}
		name, err := m.admit(member.Name)
		if err == nil && name != "" {
			file.left = maxZipDirectory
			err = m.addZipped(name, member)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (m *members) addZipped(name string, member *zip.File) error {
	const encrypted = 1
	var refusal string
	if member.Flags&encrypted != 0 {
		refusal = "it is encrypted"
	} else if !slices.Contains([]uint16{zip.Store, zip.Deflate, zipBzip2, zipZstd, zipXz}, member.Method) {
		refusal = fmt.Sprintf("logmill does not read zip's method %d (9 is Deflate64, 14 is LZMA)", member.Method)
	}
	if refusal != "" {
		m.Failures = append(m.Failures, &Failure{name, errors.New(refusal + ": unpack it first, or leave it out with --exclude")})
		return nil
	}
	stored, size := int64(member.CompressedSize64), int64(member.UncompressedSize64)
	offset, err := member.DataOffset()
	if err == nil && (stored < 0 || stored > m.archive.Bytes-offset) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return damaged(codec.Zip, err)
	}
	if size > codec.BudgetFor(stored).Bytes {
		return fmt.Errorf("at %s, %w", name, codec.ErrTooLarge)
	}
	if err := m.take(name, max(size, stored)); err != nil {
		return err
	}
	log := m.addInPlace(name, offset, stored, size)
	switch {
	case member.Method == zip.Store:
		return m.checkStored(log, member.CRC32)
	case member.Method == zip.Deflate && stored > 0:
		log.Deflated = &Deflated{member.CRC32, uint32(size)}
	}
	log.Budget.Layers++ // the zip's own method is no further layer
	log.wrapped = true
	return nil
}

// checkStored reads through a member that is not compressed, since it will be read in pieces that no checksum covers.
func (m *members) checkStored(log *Log, want uint32) error {
	data := m.archive.stored.Range(log.Offset, log.Bytes)
	defer data.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, data); err != nil {
		return err
	}
	if sum.Sum32() != want {
		return damaged(codec.Zip, fmt.Errorf("%s: %w", log.Name, zip.ErrChecksum))
	}
	return nil
}

// refuseDocument tells an office document, which is a zip by its make, from an archive.
func refuseDocument(archive *zip.Reader) error {
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
	}
	switch {
	case has("xl/workbook.xml") || has("xl/workbook.bin"):
		return errors.New("it is an Excel workbook: save its sheet as CSV, or leave it out with --exclude")
	case has("mimetype") && has("content.xml"):
		return errors.New("it is an OpenDocument file: save a sheet as CSV, or leave it out with --exclude")
	case has("[Content_Types].xml"):
		return fmt.Errorf("%w: it is an Office document", accesslog.ErrNotAccessLog)
	}
	return nil
}

// damaged blames a container for what its library could not read, and passes on failures of the store and of codecs.
func damaged(container codec.Codec, err error) error {
	switch {
	case errors.Is(err, zip.ErrFormat):
		return fmt.Errorf("%w: the zip is truncated, corrupt or one part of several", codec.ErrCorrupt)
	case err == io.EOF, err == io.ErrUnexpectedEOF: //nolint:errorlint // a store wraps its own
		return fmt.Errorf("%w: the %s data is truncated", codec.ErrCorrupt, container)
	case errors.Is(err, zip.ErrChecksum), strings.HasPrefix(err.Error(), "archive/tar"):
		return fmt.Errorf("%w: the %s data is corrupt: %w", codec.ErrCorrupt, container, err)
	}
	return err
}

// rationedReader stops a zip's directory from being read past a size.
type rationedReader struct {
	io.ReaderAt
	left int
}

func (r *rationedReader) ReadAt(p []byte, offset int64) (int, error) {
	r.left -= len(p)
	if r.left < 0 {
		return 0, ErrTooMany
	}
	return r.ReaderAt.ReadAt(p, offset)
}
