package statement_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/statement"
)

// insertion is XML that is repeated in one part of a workbook, before a closing tag.
type insertion struct {
	part, before        string
	open, repeat, close string
	times               int
}

func inflated(t *testing.T, insertions ...insertion) string {
	sound := workbook(t, 1001, false, "Data")
	source, err := zip.NewReader(strings.NewReader(sound), int64(len(sound)))
	require.NoError(t, err)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, 2) })
	for _, member := range source.File {
		content, err := member.Open()
		require.NoError(t, err)
		text, err := io.ReadAll(content)
		require.NoError(t, err)
		for _, in := range insertions {
			if strings.HasSuffix(member.Name, in.part) {
				added := in.open + strings.Repeat(in.repeat, in.times) + in.close
				text = bytes.Replace(text, []byte(in.before), []byte(added+in.before), 1)
			}
		}
		part, err := archive.Create(member.Name)
		require.NoError(t, err)
		_, err = part.Write(text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.String()
}

func TestASmallWorkbookThatUnfoldsIsRefusedByItsLimit(t *testing.T) {
	t.Parallel()
	inStrings := func(open, repeat, end string, times int) insertion {
		return insertion{"sharedStrings.xml", "</sst>", open, repeat, end, times}
	}
	inSheet := func(open, repeat, end string, times int) insertion {
		return insertion{"sheet2.xml", "</sheetData>", open, repeat, end, times}
	}
	// Rows of rulers are passed over, so nothing but a limit stops the reading.
	longString := inStrings("<si><t>", "-", "</t></si>", 60_000)
	const showsIt = `<c t="s"><v>17</v></c>` // The workbook has that many strings before it.
	for limit, insertions := range map[string][]insertion{
		"128 KiB in a shared string":  {inStrings("<si>", "<r><t>x</t></r>", "</si>", 10_000)},
		"2,000,000 shared strings":    {inStrings("", "<si/>", "", 2_000_001)},
		"16,384 cells in a row":       {inSheet("<row>", "<x:c/>", "</row>", 16_385)},
		"4 MiB in a row":              {inSheet("<row><c>", "<v>1</v>", "</c></row>", 600_000)},
		"4 MiB in a row; save":        {longString, inSheet("<row>", showsIt, "</row>", 100)},
		"20,000,000 cells":            {inSheet("", `<row><c r="XFD9"><v>---</v></c></row>`, "", 1300)},
		"512 MiB of text in its cell": {longString, inSheet("", "<row>"+showsIt+"</row>", "", 9000)},
		"100 sheets":                  {{"workbook.xml", "</sheets>", "", `<sheet name="a"/>`, "", 100}},
		"10,000 links":                {{"workbook.xml.rels", "</Relationships>", "", "<Relationship/>", "", 10_000}},
		"100 times its size":          {inSheet("", "<row>"+strings.Repeat(" ", 1<<20)+"</row>", "", 17)},
	} {
		t.Run(limit, func(t *testing.T) {
			t.Parallel()
			_, err := readWith(inflated(t, insertions...), statement.Layout{})
			var fault *statement.Error
			require.ErrorAs(t, err, &fault)
			assert.ErrorContains(t, fault, "at most "+limit)
		})
	}
}

func TestAWorkbookAtALimitIsRead(t *testing.T) {
	t.Parallel()
	lines, err := readWith(inflated(t,
		insertion{"sheet2.xml", "</sheetData>", `<row r="7">`, "<c/>", "</row>", 16_384},
		// A formatted cell with no value takes no room, however far out it is.
		insertion{"sheet2.xml", "</sheetData>", "", `<row><c r="XFD9" s="1"/></row>`, "", 1300},
	), statement.Layout{})
	require.NoError(t, err)
	assert.Len(t, lines, 2)
}

func TestTwoSheetsCannotShareAPart(t *testing.T) {
	t.Parallel()
	_, err := readWith(inflated(t,
		insertion{"workbook.xml", "</sheets>", "", `<sheet name="Twin" id="twin"/>`, "", 1},
		insertion{
			"workbook.xml.rels", "</Relationships>", "",
			`<Relationship Id="twin" Target="worksheets/SHEET1.xml"/>`, "", 1,
		},
	), statement.Layout{})
	var fault *statement.Error
	require.ErrorAs(t, err, &fault)
	assert.ErrorContains(t, fault, `and "Twin" are stored in the same part`)
}

// watched is a file that tells of each read.
type watched struct {
	*strings.Reader
	onRead func()
}

func (w watched) ReadAt(p []byte, offset int64) (int, error) {
	w.onRead()
	return w.Reader.ReadAt(p, offset)
}

func TestReadingStopsWithItsContextBeforeAnyLine(t *testing.T) {
	t.Parallel()
	for name, file := range map[string]string{"workbook": inflated(t), "text": strings.Repeat("\n", 1<<20)} {
		ctx, cancel := context.WithCancel(t.Context())
		reads := 0
		content := watched{strings.NewReader(file), func() { reads++; cancel() }}
		var last error
		for _, err := range statement.Lines(ctx, statement.Part{Content: content}) {
			last = err
		}
		assert.Equal(t, context.Canceled, last, name)
		assert.Equal(t, 1, reads, name)
	}
}
