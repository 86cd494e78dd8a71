package statement

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
)

// AlipayOther is the type of a line in an account bill that neither an order of ours nor the trade bill explains.
const AlipayOther Type = "other"

// AlipayOtherFee is the type of such a line that is a fee under other software's number. If that is an imported
// payment's, the trade bill has the fee too.
const AlipayOtherFee Type = "other_fee"

// readAlipay reads the details of one bill, of which a large one may have several.
func readAlipay(r *reading, file *io.SectionReader) error {
	if !startsWith(file, zipMagic) {
		return readAlipayDetail(r, file)
	}
	archive, err := openArchive(file, MaxSize)
	if err != nil {
		return err
	}
	details := slices.DeleteFunc(slices.Clone(archive.File), func(member *zip.File) bool {
		name := path.Base(alipayName(member))
		// An archive that was made again on a Mac has a hidden twin of each file.
		return !strings.EqualFold(path.Ext(name), ".csv") || strings.Contains(name, "汇总") ||
			strings.HasPrefix(name, ".")
	})
	if len(details) == 0 {
		return faultAt(1, "the ZIP file has no detail CSV of an Alipay bill; unzip any other file first")
	}
	for _, member := range details {
		err := readMember(member, func(content io.Reader) error { return readAlipayDetail(r, content) })
		if fault, ok := errors.AsType[*Error](err); ok && len(details) > 1 {
			fault.Cause = fmt.Errorf("in %.100q: %w", alipayName(member), fault.Cause)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func alipayName(member *zip.File) string {
	if !member.NonUTF8 {
		return member.Name
	}
	name, _ := simplifiedchinese.GB18030.NewDecoder().String(member.Name) // It replaces what it cannot decode.
	return name
}
