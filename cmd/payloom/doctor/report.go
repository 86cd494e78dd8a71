package doctor

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Report has a finding for every check.
type Report struct {
	Findings []Finding `json:"checks"`
}

// Count returns how many checks came out that way.
func (r Report) Count(status Status) (count int) {
	for _, finding := range r.Findings {
		if finding.Status == status {
			count++
		}
	}
	return count
}

// WriteJSON writes the report for a program.
func (r Report) WriteJSON(out io.Writer) error {
	text, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintf(out, "%s\n", text)
	}
	return err
}

// WriteText writes a line for each check, with what to do beneath it.
func (r Report) WriteText(out io.Writer) error {
	const line = "%-9s  %-15s  %s\n"
	var text strings.Builder
	for _, finding := range r.Findings {
		status := string(finding.Status)
		if finding.Status == Fail || finding.Status == Warn {
			status = strings.ToUpper(status)
		}
		// A driver's error may have several lines.
		fmt.Fprintf(&text, line, status, finding.Check, strings.Join(strings.Fields(finding.Detail), " "))
		if finding.Advice != "" {
			fmt.Fprintf(&text, line, "", "", finding.Advice)
		}
	}
	fmt.Fprintf(&text, "\nOf %d checks, %d passed, %d warned, %d failed and %d could not be made from here.\n",
		len(r.Findings), r.Count(Pass), r.Count(Warn), r.Count(Fail), r.Count(Unchecked))
	_, err := io.WriteString(out, text.String())
	return err
}

// list names the first few of any number of things.
func list[S ~string](names []S) string {
	const most = 5
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, string(name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(names)-most)
	}
	return strings.Join(shown, ", ")
}
