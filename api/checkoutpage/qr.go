package checkoutpage

import (
	"fmt"
	"image/color"
	"strings"

	"github.com/boombuler/barcode/qr"
)

// quietZone is the blank margin, in modules, without which a scanner cannot find a code.
const quietZone = 4

// drawing is a QR code as the path of a square SVG image.
type drawing struct {
	Size int
	Path string
}

func draw(text string) (drawing, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return drawing{}, fmt.Errorf("draw a QR code of %d bytes: %w", len(text), err)
	}
	size := code.Bounds().Dx()
	var path strings.Builder
	for y := range size {
		for x := range size {
			if color.GrayModel.Convert(code.At(x, y)) == (color.Gray{}) {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+quietZone, y+quietZone)
			}
		}
	}
	return drawing{size + 2*quietZone, path.String()}, nil
}
