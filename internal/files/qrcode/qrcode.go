// Package qrcode draws QR codes for pages, which may load no image from elsewhere.
package qrcode

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// QuietZone is the blank margin, in modules, without which a scanner cannot find a code.
const QuietZone = 4

// Drawing is a QR code as the path of a square SVG image.
type Drawing struct {
	Size int
	Path string
}

// Draw returns the QR code of a text.
func Draw(text string) (Drawing, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return Drawing{}, fmt.Errorf("draw a QR code of %d bytes: %w", len(text), err)
	}
	size := code.Bounds().Dx()
	var path strings.Builder
	for y := range size {
		for x := range size {
			if color.GrayModel.Convert(code.At(x, y)) == (color.Gray{}) {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+QuietZone, y+QuietZone)
			}
		}
	}
	return Drawing{size + 2*QuietZone, path.String()}, nil
}
