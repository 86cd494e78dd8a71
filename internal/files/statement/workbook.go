package statement

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Workbooks are read here, part by part, because excelize holds the whole file and its shared strings in memory.

const (
	maxWorkbookUnzipped = 2 * MaxSize
	maxSheets           = 100
	maxRelationships    = 10_000

	// A few bytes of a workbook can stand for much work, so each thing that multiplies it is bounded by the file's
	// size. Real workbooks unzip to about ten times that. A small one is quick to read at any ratio.
	maxGrowth                            = 100
	smallUnzipped, smallCells, smallText = 16 << 20, 20_000_000, 512 << 20
	smallStringCount, bytesPerString     = 2_000_000, 4
)

// workbook is an open XLSX file.
type workbook struct {
	archive  *zip.Reader
	sheets   []sheet
	from1904 bool
	strings  sharedStrings
	// cells and text are how much more its sheets may unfold to.
	cells, text int64
}

type sheet struct{ name, part string }

type relationship struct{ id, kind, part string }

func overLimit(limit int, of string) error {
	grouped := message.NewPrinter(language.English).Sprint(limit)
	return faultAt(1, "a workbook may have at most %s %s; save the statement's sheet as CSV", grouped, of)
}

// open reads all but the sheets. The caller closes the strings, also after an error.
func (w *workbook) open(file *io.SectionReader) (err error) {
	if w.archive, err = openArchive(file, maxWorkbookUnzipped); err != nil {
		return err
	}
	var unzipped int64
	for _, member := range w.archive.File {
		unzipped += int64(member.UncompressedSize64)
	}
	grown := maxGrowth * file.Size()
	if unzipped > max(smallUnzipped, grown) {
		return overLimit(maxGrowth, "times its size once unzipped")
	}
	w.cells, w.text = max(smallCells, grown), max(smallText, grown)

	ofPackage, err := w.relationshipsOf("")
	if err != nil {
		return err
	}
	main := cmp.Or(partOfKind(ofPackage, "officeDocument"), "xl/workbook.xml")
	related, err := w.relationshipsOf(main)
	if err != nil {
		return err
	}
	if err := w.listSheets(main, related); err != nil {
		return err
	}
	shared := cmp.Or(partOfKind(related, "sharedStrings"), "xl/sharedStrings.xml")
	return w.eachElement(shared, func(x *xmlTokens, start xml.StartElement) error {
		if start.Name.Local != "si" {
			return nil
		}
		if w.strings.count() >= max(smallStringCount, file.Size()/bytesPerString) {
			return overLimit(smallStringCount,
				fmt.Sprintf("shared strings, or one for every %d of its bytes", bytesPerString))
		}
		return w.strings.readOne(x)
	})
}

func (w *workbook) listSheets(main string, related []relationship) error {
	return w.eachElement(main, func(_ *xmlTokens, start xml.StartElement) error {
		switch start.Name.Local {
		case "workbookPr":
			w.from1904 = slices.Contains([]string{"1", "true"}, attribute(start, "date1904"))
		case "sheet":
			if len(w.sheets) == maxSheets {
				return overLimit(maxSheets, "sheets")
			}
			listed, link := sheet{name: clipped(attribute(start, "name"))}, attribute(start, "id")
			if n := slices.IndexFunc(related, func(r relationship) bool { return r.id == link }); n >= 0 {
				listed.part = related[n].part
			}
			// A part that many sheets named would be read many times, and counted once among the unzipped bytes.
			twin := slices.IndexFunc(w.sheets, func(s sheet) bool { return strings.EqualFold(s.part, listed.part) })
			if twin >= 0 && listed.part != "" {
				return faultAt(1, "the workbook is damaged: its sheets %.60q and %.60q are stored in the same part",
					w.sheets[twin].name, listed.name)
			}
			w.sheets = append(w.sheets, listed)
		}
		return nil
	})
}

// relationshipsOf returns the parts that a part refers to. The package itself has the empty name.
func (w *workbook) relationshipsOf(part string) (related []relationship, err error) {
	folder, name := path.Split(part)
	err = w.eachElement(folder+"_rels/"+name+".rels", func(_ *xmlTokens, start xml.StartElement) error {
		if start.Name.Local != "Relationship" {
			return nil
		}
		if len(related) == maxRelationships {
			return overLimit(maxRelationships, "links between its parts")
		}
		target, absolute := strings.CutPrefix(strings.ReplaceAll(attribute(start, "Target"), `\`, "/"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		related = append(related, relationship{
			id: clipped(attribute(start, "Id")), kind: clipped(path.Base(attribute(start, "Type"))),
			part: clipped(target),
		})
		return nil
	})
	return related, err
}

// clipped bounds a name that is kept. No real one is that long.
func clipped(name string) string { return strings.Clone(name[:min(len(name), maxCellLength)]) }

func partOfKind(related []relationship, kind string) string {
	for _, each := range related {
		if each.kind == kind {
			return each.part
		}
	}
	return ""
}

// member returns a part, or nil. Some programs write the names in another case, or with backslashes.
func (w *workbook) member(part string) *zip.File {
	for _, member := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(member.Name, `\`, "/"), part) {
			return member
		}
	}
	return nil
}

// eachElement calls use at the start of each element of a part, if there is such a part.
func (w *workbook) eachElement(part string, use func(*xmlTokens, xml.StartElement) error) error {
	member := w.member(part)
	if member == nil {
		return nil
	}
	return readMember(member, func(content io.Reader) error {
		for tokens := newXML(content); ; {
			token, err := tokens.next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if start, ok := token.(xml.StartElement); ok && err == nil {
				err = use(tokens, start)
			}
			if err != nil {
				return err
			}
		}
	})
}

func attribute(start xml.StartElement, name string) string {
	for _, each := range start.Attr {
		if each.Name.Local == name {
			return each.Value
		}
	}
	return ""
}
