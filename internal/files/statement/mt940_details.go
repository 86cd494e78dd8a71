package statement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// As in /EREF/7/BENM//NAME/A. Payee/REMI/Rent.
	mt940Code = regexp.MustCompile(`/(ADDR|BENM|BIC|BUSP|CDTRREF|CDTRREFTP|CHGS|CNTP|CREF|CSID|EREF|EXCH|IBAN|ID|` +
		`IREF|ISDT|MARF|NAME|NRTX|OCMT|ORDP|PREF|PURP|REMI|RTRN|SVCL|TRTP|ULTB|ULTC|ULTD)/`)
	mt940FileRef = regexp.MustCompile(`KREF\+(\S+?)(?:\s|[A-Z]{4}\+|$)`)
	isoReason    = regexp.MustCompile(`\b((?:AC|AG|AM|BE|FF|MD|MS|RC|RR|SL|TM)[01][0-9]|CNOR|DNOR|DUPL|FOCR)\b`)

	// germanReturns are the business codes of German banks for transfers and direct debits that come back.
	germanReturns = []string{"108", "109", "159", "160", "181", "184"}
	// germanReasons has the ISO 20022 code for each number in their subfield 34.
	germanReasons = map[string]string{
		"901": "AC01", "902": "AC04", "903": "AC06", "904": "AG01", "905": "AG02", "906": "AM04", "907": "AM05",
		"908": "BE04", "909": "MD01", "910": "MD02", "911": "FF01", "912": "MD06", "913": "MD07", "914": "MS03",
		"915": "RC01",
	}
)

// mt940Details reads the lines of an entry's :86: in either of the two common structures. Marked is whether its :61:
// calls it a return.
func mt940Details(lines []string, marked bool) (details BankDetails) {
	var joined strings.Builder
	for n, line := range lines {
		line, _ = unpadded(n, line)
		joined.WriteString(line)
	}
	text := joined.String()
	if structured := mt940Structured.FindStringSubmatch(text); structured != nil {
		details = numberedDetails(text, structured[1])
	} else if at := mt940Code.FindStringIndex(text); len(at) > 0 && at[0] == 0 {
		details = codedDetails(text)
	}
	if details.Returned = details.Returned || marked; details.Returned && details.Reason.Code == "" {
		details.Reason.Code = isoReason.FindString(mt940Text(lines))
	}
	return details
}

// eachSubfield hands use every mark in a text, with what follows it up to the next.
func eachSubfield(text string, marks [][]int, use func(mark, value string)) {
	for n, at := range marks {
		end := len(text)
		if n+1 < len(marks) {
			end = marks[n+1][0]
		}
		use(text[at[0]:at[1]], text[at[1]:end])
	}
}

func numberedDetails(text, separator string) BankDetails {
	marks := slices.DeleteFunc(mt940Subfield.FindAllStringIndex(text, -1), func(at []int) bool {
		return !strings.HasPrefix(text[at[0]:], separator)
	})
	fields := map[string]string{}
	// The bank's own subfields follow the payer's words, which may imitate them, so the last of each counts.
	eachSubfield(text, marks, func(mark, value string) { fields[mark[1:]] = value })
	details := BankDetails{
		Party: Party{
			Name: fields["32"] + fields["33"], Account: cmp.Or(fields["38"], fields["31"]), BankCode: fields["30"],
		},
		Returned: slices.Contains(germanReturns, text[:3]),
	}
	if details.Returned {
		details.Reason.Code = germanReasons[strings.TrimSpace(fields["34"])]
	}
	references, _, _ := strings.Cut(mt940Text([]string{text}), "SVWZ+")
	if file := mt940FileRef.FindStringSubmatch(references); file != nil && !strings.Contains(references, "EREF+") {
		details.Batch.PaymentInfoID = file[1]
	}
	return details
}

func codedDetails(text string) (details BankDetails) {
	fields, inPayersWords := map[string]string{}, false
	eachSubfield(text, mt940Code.FindAllStringIndex(text, -1), func(mark, value string) {
		code := strings.Trim(mark, "/")
		if _, again := fields[code]; !again {
			fields[code] = strings.TrimRight(value, "/")
		}
		// A payer can write a code into the remittance text, so one that follows it does not make a return.
		details.Returned = details.Returned || (code == "RTRN" && !inPayersWords)
		inPayersWords = inPayersWords || code == "REMI"
	})
	// CNTP is the account, the BIC, the name and the town.
	other := append(strings.Split(fields["CNTP"], "/"), "", "")
	details.Party = Party{
		Name: cmp.Or(other[2], fields["NAME"]), Account: cmp.Or(other[0], fields["IBAN"]),
		BankCode: cmp.Or(other[1], fields["BIC"]),
	}
	if reason := fields["RTRN"]; reason != "" {
		code := isoReason.FindString(reason)
		details.Reason = Reason{Code: code, Text: strings.Trim(strings.TrimPrefix(reason, code), "/ ")}
	}
	if fields["EREF"] == "" {
		details.Batch.PaymentInfoID, details.Batch.Count = fields["PREF"], integer(strings.TrimSpace(fields["NRTX"]))
	}
	return details
}

// ibanAmong returns the IBAN that some banks give for the other party on the second line of a :61:.
func ibanAmong(lines []string) string {
	if len(lines) == 0 || !iban.MatchString(strings.TrimSpace(lines[0])) {
		return ""
	}
	return lines[0]
}
