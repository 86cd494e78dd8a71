package statement

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/payloom/payloom/internal/base/slicex"
)

func readWorkbook(file *io.SectionReader, d dialect, use func(*table) error) error {
	var book workbook
	defer book.strings.close()
	if err := book.open(file); err != nil {
		return err
	}
	place, err := book.findSheet(d)
	if err != nil {
		return err
	}
	return book.readSheet(place.sheet, func(rows *sheetRows) error {
		rows.above, rows.quoting = place.above, d.quoting
		t := &table{rows: rows, ragged: true}
		t.numbers, t.dates = numbers{floats: true}, dates{zone: d.zone, serials: true, from1904: book.from1904}
		if err := t.readHeader(); err != nil {
			return err
		}
		return use(t)
	})
}

type sheetPlace struct {
	sheet        sheet
	above, known int
}

// findSheet picks the sheet and the row that have the most of the names.
func (w *workbook) findSheet(d dialect) (best sheetPlace, err error) {
	sheets := w.sheets
	if d.sheet != "" {
		named := slices.IndexFunc(sheets, func(s sheet) bool { return strings.EqualFold(s.name, d.sheet) })
		if named < 0 {
			names := slicex.Map(sheets, func(s sheet) string { return s.name })
			return best, faultAt(1, "the workbook has no sheet %q among %.200q", d.sheet, strings.Join(names, ", "))
		}
		sheets = sheets[named : named+1]
	}
	if len(sheets) == 0 {
		return best, faultAt(1, "the ZIP file is no workbook, or has no sheet")
	}
	best, rival := sheetPlace{sheet: sheets[0]}, ""
	count := knownNames(d.names)
	if d.numbered != nil {
		count = d.numbered.isEntry
	}
	for _, sheet := range sheets {
		place, err := w.findHeader(sheet, count)
		switch {
		case err != nil:
			return best, err
		case place.known > best.known:
			best, rival = place, ""
		case place.known == best.known && place.known > 0:
			rival = sheet.name
		}
	}
	if rival != "" {
		return best, faultAt(best.above+1, "the sheets %q and %q both have the header; set sheet to one of them",
			best.sheet.name, rival)
	}
	return best, nil
}

func (w *workbook) findHeader(s sheet, count func(cells []string) int) (best sheetPlace, err error) {
	err = w.readSheet(s, func(rows *sheetRows) error {
		for {
			cells, number, err := rows.next()
			if errors.Is(err, io.EOF) || number > maxTitleRows+1 {
				return nil
			}
			if err != nil {
				return err
			}
			if known := count(cells); known > best.known {
				best = sheetPlace{sheet: s, above: number - 1, known: known}
			}
		}
	})
	return best, err
}
