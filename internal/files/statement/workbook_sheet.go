package statement

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxWorkbookRowSize = 4 << 20
	maxRowCells        = excelize.MaxColumns
)

// sheetRows gives cells as they are stored: as they are shown, an amount may be rounded and a date ambiguous.
type sheetRows struct {
	book    *workbook
	part    string
	tokens  *xmlTokens
	quoting quoting
	// above is how many rows are passed over, and number is that of the latest.
	above, number int

	cells []string
	value []byte
}

// readSheet hands use the rows of a sheet.
func (w *workbook) readSheet(s sheet, use func(*sheetRows) error) error {
	member := w.member(s.part)
	if member == nil {
		return faultAt(1, "the workbook is damaged: its sheet %.60q is missing", s.name)
	}
	return readMember(member, func(content io.Reader) error {
		return use(&sheetRows{book: w, part: member.Name, tokens: newXML(content)})
	})
}

func (s *sheetRows) next() ([]string, int, error) {
	for {
		token, err := s.tokens.next()
		start, isStart := token.(xml.StartElement)
		isRow := isStart && start.Name.Local == "row"
		if isRow {
			err = s.readRow(start)
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, 0, faultAt(1, "the sheet %.60q is damaged or cut short: %.100s", s.part, syntax.Msg)
		}
		if err != nil {
			return nil, 0, err
		}
		if !isRow || s.number <= s.above {
			continue
		}
		if s.quoting == backticks {
			return unmarked(s.cells), s.number, nil
		}
		return s.cells, s.number, nil
	}
}

// readRow fills the cells up to the last that has a value. Rows and cells may leave out where they stand.
func (s *sheetRows) readRow(row xml.StartElement) error {
	s.number, s.cells = max(s.number+1, integer(attribute(row, "r"))), s.cells[:0]
	end, size := s.tokens.offset()+maxWorkbookRowSize, 0
	checkSize := func() error {
		if s.tokens.offset() > end || size > maxWorkbookRowSize {
			return overLimit(maxWorkbookRowSize>>20, "MiB in a row")
		}
		return nil
	}
	for depth, column := s.tokens.depth, 0; s.tokens.depth >= depth; {
		token, err := s.tokens.next()
		if err != nil {
			return err
		}
		if err := checkSize(); err != nil {
			return err
		}
		cell, isStart := token.(xml.StartElement)
		if !isStart || cell.Name.Local != "c" {
			continue
		}
		if column, err = columnOf(cell, column); err != nil {
			return err
		}
		text, err := s.readCell(cell, checkSize)
		if err != nil {
			return err
		}
		if text != "" {
			s.cells = append(s.cells, make([]string, max(0, column-len(s.cells)))...)
			s.cells[column-1], size = text, size+len(text)
		}
	}
	return s.book.unfold(len(s.cells), size)
}

// columnOf counts from 1.
func columnOf(cell xml.StartElement, previous int) (int, error) {
	if letters := strings.TrimRight(attribute(cell, "r"), "0123456789"); letters != "" {
		column, err := excelize.ColumnNameToNumber(letters)
		if err != nil {
			return 0, fmt.Errorf("a cell is in the column %.20q, which no sheet has", letters)
		}
		return column, nil
	}
	if previous == maxRowCells {
		return 0, overLimit(maxRowCells, "cells in a row")
	}
	return previous + 1, nil
}

func (s *sheetRows) readCell(cell xml.StartElement, checkSize func() error) (text string, err error) {
	if s.value, err = appendText(s.value[:0], s.tokens, checkSize); err != nil {
		return "", err
	}
	if text = string(s.value); text != "" && attribute(cell, "t") == "s" {
		text, err = s.book.strings.at(text)
	}
	return unescaped(text), err
}

// unfold counts a row against what the workbook may come to.
func (w *workbook) unfold(cells, text int) error {
	w.cells, w.text = w.cells-int64(cells), w.text-int64(text)
	switch {
	case w.cells < 0:
		return overLimit(smallCells, fmt.Sprintf("cells, or %d for each of its bytes", maxGrowth))
	case w.text < 0:
		return overLimit(smallText>>20, fmt.Sprintf("MiB of text in its cells, or %d times its size", maxGrowth))
	}
	return nil
}
