package statement_test

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

func writeCSV(_ *testing.T, out io.Writer, lines int) {
	fmt.Fprint(out, header)
	for n := range lines {
		fmt.Fprintf(out, "payment,,%s,1,0,USD,2024-03-14T12:00:00Z\n", nthRef(n))
	}
}

func nthRef(n int) string { return fmt.Sprintf("ch_%060d", n) }

// writeMT940 ends with its first entry and its last once more.
func writeMT940(_ *testing.T, out io.Writer, lines int) {
	fmt.Fprint(out, ":20:1\n:25:ACCOUNT\n:28C:1\n:60F:C240314EUR0,\n")
	const entry = ":61:240314C1,NTRFNONREF//%d\n"
	for n := range lines - 2 {
		fmt.Fprintf(out, entry, n)
	}
	fmt.Fprintf(out, entry+entry+":62F:C240314EUR%d,\n", 0, lines-3, lines)
}

// writeParts writes a workbook of one sheet, as a program that is no spreadsheet might.
func writeParts(t *testing.T, out io.Writer, shared, rows func(io.Writer)) {
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	begin := func(name, text string) io.Writer {
		part, err := archive.Create(name)
		require.NoError(t, err)
		fmt.Fprint(part, text)
		return part
	}
	begin("[Content_Types].xml", "<Types/>")
	begin("xl/workbook.xml", `<workbook><sheets><sheet name="Day" r:id="a"/></sheets></workbook>`)
	begin("xl/_rels/workbook.xml.rels",
		`<Relationships><Relationship Id="a" Target="/xl/worksheets/sheet1.xml"/></Relationships>`)
	part := begin("xl/sharedStrings.xml", "<sst>")
	shared(part)
	fmt.Fprint(part, "</sst>")
	part = begin("xl/worksheets/sheet1.xml", "<worksheet><sheetData><row>")
	for name := range strings.SplitSeq(strings.TrimSpace(header), ",") {
		fmt.Fprintf(part, `<c t="inlineStr"><is><t>%s</t></is></c>`, name)
	}
	fmt.Fprint(part, "</row>")
	rows(part)
	fmt.Fprint(part, "</sheetData></worksheet>")
	require.NoError(t, archive.Close())
}

// sheetRow is a payment whose reference is a shared string.
const sheetRow = `<row><c t="str"><f>A1</f><v>payment</v></c><c/><c t="s"><v>%d</v></c><c><v>1</v></c><c><v>0</v></c>` +
	`<c t="str"><v>USD</v></c><c><v>45365</v></c></row>`

func writeWorkbook(t *testing.T, out io.Writer, lines int) {
	writeParts(t, out, func(part io.Writer) {
		for n := range lines {
			fmt.Fprintf(part, "<si><t>%s</t></si>", nthRef(n))
		}
	}, func(part io.Writer) {
		for n := range lines {
			fmt.Fprintf(part, sheetRow, n)
		}
	})
}

func onDisk(t *testing.T, write func(*testing.T, io.Writer, int), lines int) statement.Part {
	file, err := os.Create(filepath.Join(t.TempDir(), "statement"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	out := bufio.NewWriter(file)
	write(t, out, lines)
	require.NoError(t, out.Flush())
	size, err := file.Seek(0, io.SeekCurrent)
	require.NoError(t, err)
	return statement.Part{Content: io.NewSectionReader(file, 0, size)}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // Pools are emptied by the second collection.
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// The test is not parallel, because it measures the whole heap.
func TestALongerFileTakesNoMoreMemory(t *testing.T) {
	isNth := func(n, _ int, ref string) bool { return ref == nthRef(n) }
	for name, format := range map[string]struct {
		write   func(*testing.T, io.Writer, int)
		isRight func(n, lines int, ref string) bool
	}{
		"csv": {writeCSV, isNth}, "xlsx": {writeWorkbook, isNth},
		"mt940": {writeMT940, func(n, lines int, ref string) bool {
			return strings.HasSuffix(ref, "/2") == (n >= lines-2)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			heapAtLastLine := func(lines int) (heap int64) {
				n := 0
				for line, err := range statement.Lines(t.Context(), onDisk(t, format.write, lines)) {
					if err != nil || !format.isRight(n, lines, line.ChannelRef) {
						require.FailNow(t, "a wrong line", "line %d is %v, with the error %v", n, line, err)
					}
					if n++; n == lines {
						heap = liveHeap()
					}
				}
				require.Equal(t, lines, n)
				return heap
			}
			const short, long = 30_000, 60_000
			first := heapAtLastLine(short)
			assert.Less(t, heapAtLastLine(long)-first, int64(4*(long-short)), "under 4 bytes for each further line")
		})
	}
}

func TestAFullDiskIsNoFaultOfTheFile(t *testing.T) {
	part := onDisk(t, writeWorkbook, 20_000)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	_, err := statement.ReadAll(part)
	require.ErrorIs(t, err, os.ErrNotExist)
	var fault *statement.Error
	assert.NotErrorAs(t, err, &fault)
}

func TestASharedStringIsItsRunsOfText(t *testing.T) {
	t.Parallel()
	showing := func(number int) ([]statement.Line, error) {
		var file strings.Builder
		writeParts(t, &file, func(part io.Writer) {
			fmt.Fprint(part, `<si><r><rPr><b/></rPr><t>a&amp;</t></r> <r><t>_x0062__x005F_x0063_</t></r>`+
				`<rPh><t>aid</t></rPh></si>`)
		}, func(part io.Writer) { fmt.Fprintf(part, sheetRow, number) })
		return readWith(file.String(), statement.Layout{})
	}
	lines, err := showing(0)
	require.NoError(t, err)
	assert.Equal(t, "a&b_x0063_", lines[0].ChannelRef)
	_, err = showing(1)
	assert.ErrorContains(t, err, `the shared string "1", which the workbook lacks`)
}

func TestALongTableComesInPagesOfOneCurrency(t *testing.T) {
	t.Parallel()
	type shape struct {
		currency             money.Currency
		before, lines, total int
	}
	text := header + strings.Repeat(row, 10_000) + strings.ReplaceAll(row, "USD", "EUR") + row
	var shapes []shape
	require.NoError(t, statement.Pages(statement.Part{Content: strings.NewReader(text)}, func(p statement.Page) error {
		assert.Equal(t, p.Currency, p.Lines[0].Amount.Currency)
		shapes = append(shapes, shape{p.Currency, p.Before, len(p.Lines), p.Total})
		return nil
	}))
	assert.Equal(t, []shape{{"USD", 0, 10_000, 10_001}, {"USD", 10_000, 1, 10_001}, {"EUR", 0, 1, 1}}, shapes)
}
