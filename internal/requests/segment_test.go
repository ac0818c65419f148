package requests

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"

	"logmill/hdfsio"
	"logmill/internal/dataset"
	"logmill/internal/mapreduce"
)

const monday = 20514 * 86400

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// store writes rows to a new folder.
func store(t testing.TB, memory int64, rows []schema) (*dataset.Snapshot, []*Info) {
	t.Helper()
	dir, disk := t.TempDir(), hdfsio.New()
	var infos []*Info
	must(t, dataset.Update(t.Context(), disk, dir, func(tx *dataset.Tx) error {
		w := NewWriter(WriterOptions{Zone: time.UTC, Memory: memory, Save: func(info *Info, data []byte) error {
			infos = append(infos, info)
			return tx.WriteBytes(t.Context(), info.Name, data)
		}})
		for _, r := range rows {
			w.From(Source{{Name: r.Source}})
			w.Add(&Sender{[]byte(r.Host), []byte(r.Client), []byte(r.Forwarded), []byte(r.Agent)},
				&Request{r.Time / 1000, []byte(r.Method), []byte(r.URL), []byte(r.Referrer), r.Bytes, r.Status, *cmp.Or(r.Millis, new(int32(NoMillis)))})
		}
		return w.Flush()
	}))
	folder, err := dataset.Open(t.Context(), disk, dir)
	must(t, err)
	return folder, infos
}

func randomRows(seed uint64, n int) (rows []schema) {
	random := rand.New(rand.NewPCG(seed, 1))
	text := func(kinds int) string {
		k := random.IntN(kinds)
		return []string{"", "a", "é\xff\x00", "/long/" + strings.Repeat("x", 70)}[k%4] + strings.Repeat(fmt.Sprint(k), min(k/4, 1))
	}
	for range n {
		r := schema{Time: 1000 * (monday + random.Int64N(2*86400)), Host: text(2), Client: text(1 + n/20), Method: text(3), URL: text(n),
			Status: []int32{0, 200, 404, 999}[random.IntN(4)], Bytes: random.Int64N(1e13) >> random.IntN(44), Referrer: text(1 + int(seed)),
			Agent: text(3), Forwarded: text(2), Source: fmt.Sprint(random.IntN(2))}
		if random.Uint64N(3) < seed%4 {
			r.Millis = new(random.Int32N(5000))
		}
		rows = append(rows, r)
	}
	return rows
}

func spell(rows []schema) (lines []string) {
	for _, r := range rows {
		millis := *cmp.Or(r.Millis, new(int32(NoMillis)))
		r.Millis = nil
		lines = append(lines, mapreduce.Mend(fmt.Append(nil, r, millis)))
	}
	slices.Sort(lines)
	return lines
}

func rowsOf(s *Segment) (rows []schema) {
	for _, v := range s.Visitors {
		sender := s.Sender(&v)
		for row := range v.Rows() {
			r := s.Request(row)
			rows = append(rows, schema{1000 * r.Time, string(sender.Host), string(sender.Client), string(r.Method), string(r.URL), r.Status, r.Bytes,
				string(r.Referrer), string(sender.Agent), &r.Millis, string(sender.Forwarded), s.Sources[v.Source][0].Name})
		}
	}
	return rows
}

func TestBothReadersGetBackWhatWasWritten(t *testing.T) {
	for seed, n := range []int{1, 2, 9, 130, 1000, 5000, 30000} {
		want := randomRows(uint64(seed), n)
		folder, infos := store(t, 1<<20, want)
		var ours, theirs []schema
		var reader Reader
		for _, info := range infos {
			must(t, reader.Read(t.Context(), folder, info, AllColumns))
			ours = append(ours, rowsOf(&reader.Segment)...)
			rows, err := parquet.ReadFile[schema](filepath.Join(folder.Dir(), info.Name))
			must(t, err)
			for _, r := range rows {
				if r.Time/86400_000 != int64(info.Day) {
					t.Fatalf("%s holds a request at %d", info.Name, r.Time)
				}
				_, r.Source, _ = strings.Cut(strings.TrimSuffix(r.Source, `"}]`), `"log":"`)
				theirs = append(theirs, r)
			}
		}
		if lines := spell(want); !slices.Equal(spell(ours), lines) || !slices.Equal(spell(theirs), lines) {
			t.Errorf("%d rows: ours are right: %v; the library's: %v", n, slices.Equal(spell(ours), lines), slices.Equal(spell(theirs), lines))
		}
		if n == 30000 && len(infos) < 4 {
			t.Errorf("%d segments, though the rows do not fit the budget", len(infos))
		}
	}
}

// FuzzDamagedSegment overwrites a stretch of a segment, which must then give its true rows or an error.
func FuzzDamagedSegment(f *testing.F) {
	folder, infos := store(f, 1<<20, randomRows(2, 40))
	path := filepath.Join(folder.Dir(), infos[0].Name)
	sound, err := os.ReadFile(path)
	must(f, err)
	var reader Reader
	must(f, reader.Read(f.Context(), folder, infos[0], AllColumns))
	want := spell(rowsOf(&reader.Segment))
	for at := 0; at < len(sound); at += 13 {
		f.Add(uint(at), []byte{^sound[at]})
	}
	f.Fuzz(func(t *testing.T, at uint, junk []byte) {
		data := bytes.Clone(sound)
		copy(data[at%uint(len(data)):], junk)
		must(t, os.WriteFile(path, data, 0o600))
		err := reader.Read(t.Context(), folder, infos[0], AllColumns)
		if err == nil && !slices.Equal(spell(rowsOf(&reader.Segment)), want) || err != nil && !errors.Is(err, dataset.ErrDamaged) {
			t.Fatalf("the error is %v", err)
		}
	})
}

func FuzzLabels(f *testing.F) {
	f.Add([]byte("\x01\x01a\x01b\x00\x00\x00\x00\x01\x02\x01\x01\x00\x01c\x01\x00\x01\x01d"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Labels
		if !first.decode(data, true) {
			return
		}
		plain, err := s2.Decode(nil, first.Encode())
		if err != nil || !second.decode(plain, true) || !bytes.Equal(second.Encode(), first.Encode()) {
			t.Fatalf("%+v came back as %+v", first, second)
		}
	})
}
