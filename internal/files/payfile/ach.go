package payfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moov-io/ach"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
)

// The widths of NACHA's fields.
const (
	achName           = 22
	achCompanyName    = 16
	achHeaderName     = 23
	achIdentification = 15
	achBatchReference = 20
	achText           = 80
	// achBankDigits are those of a routing number, less its check digit.
	achBankDigits = 8

	maxACHAmount = ach.NachaEntryAmountLimit
	maxACHTotal  = ach.NachaFileDebitCreditLimit
)

// TracePeriod is after how many transfers a trace number comes again. The few above it are for offset entries.
const TracePeriod = 9_999_990

// What a destination may say of its account, beyond the name and the numbers.
const (
	accountTypeKey, checking, savings  = "account_type", "checking", "savings"
	holderTypeKey, individual, company = "holder_type", "individual", "company"
)

var (
	achAccountShape = regexp.MustCompile(`^[A-Z0-9][A-Z0-9-]{0,16}$`)
	routingShape    = regexp.MustCompile(`^[0-9]{9}$`)
	companyIDShape  = regexp.MustCompile(`^[A-Z0-9]{1,10}$`)
	originShape     = regexp.MustCompile(`^[A-Z0-9]{9,10}$`)
)

// ACHTerms are what a bank has agreed with us about NACHA files.
type ACHTerms struct {
	CompanyID string `yaml:"company_id"`
	BankName  string `yaml:"bank_name"`
	// ImmediateOrigin is the sender in the file's header, if the bank wants another than CompanyID there.
	ImmediateOrigin string `yaml:"immediate_origin"`
	// Offset ends each batch with a debit of our own account, for a bank that wants balanced files.
	Offset bool `yaml:"offset"`
}

// Check names the setting that a file could not carry.
func (t ACHTerms) Check() error {
	var in validate.Checker
	if !companyIDShape.MatchString(t.CompanyID) || strings.Trim(t.CompanyID, "0") == "" {
		in.Fail("company_id", "must be the ID that the bank has given you, of up to 10 digits and capital letters")
	}
	if t.ImmediateOrigin != "" && (!originShape.MatchString(t.ImmediateOrigin) ||
		strings.Trim(t.ImmediateOrigin, "0") == "") {
		in.Fail("immediate_origin", "must be 9 or 10 digits and capital letters, and not all zeros")
	}
	in.Text("bank_name", t.BankName, MaxName)
	return in.Err()
}

// Identification is what a NACHA entry has of an order's number: its end, which is random.
func Identification(order id.Order) string {
	return strings.ToUpper(string(order[len(order)-achIdentification:]))
}

// BatchReference is what a NACHA batch has of its file's ID, as the company's discretionary data.
func BatchReference(file id.Remittance) string {
	return strings.ToUpper(string(file[len(file)-achBatchReference:]))
}

// Trace returns the NACHA trace number of the transfer with that sequence, which counts from 1.
func (b Bank) Trace(sequence int64) string { return b.traceEnding((sequence-1)%TracePeriod + 1) }

func (b Bank) traceEnding(end int64) string {
	return fmt.Sprintf("%.*s%07d", achBankDigits, b.Account.BankCode, end)
}

// SequenceOf returns the first sequence that has a trace number, if that is one of ours. Those that come a multiple
// of [TracePeriod] later have it too.
func (b Bank) SequenceOf(trace string) (int64, bool) {
	sequence, err := strconv.ParseInt(trace[min(achBankDigits, len(trace)):], 10, 64)
	if err != nil {
		return 0, false
	}
	return sequence, sequence > 0 && b.Trace(sequence) == trace
}

func checkACHAccount(in *validate.Checker, field string, details wire.Pairs) {
	p := payeeOf(details)
	if !hasOnly(details, "name", "number", "bank_code", accountTypeKey, holderTypeKey) {
		in.Fail(field, "takes name, number, bank_code (the routing number) and perhaps %s and %s, as the bank pays "+
			"by ACH", accountTypeKey, holderTypeKey)
	}
	NACHA.checkName(in, field+".name", p.Name, achName)
	if !achAccountShape.MatchString(p.Account) || strings.Trim(p.Account, "0-") == "" {
		in.Fail(field+".number", "must be an account number of up to 17 digits, letters and hyphens")
	}
	if !isRoutingNumber(p.BankCode) {
		in.Fail(field+".bank_code", "is not a routing number of 9 digits, or has a typing error")
	}
	choice := func(key, usual, other string) {
		if !slices.Contains([]string{"", usual, other}, details[key]) {
			in.Fail(field+"."+key, "must be %s or %s", usual, other)
		}
	}
	choice(accountTypeKey, checking, savings)
	choice(holderTypeKey, individual, company)
}

func isRoutingNumber(text string) bool {
	return routingShape.MatchString(text) && text != "000000000" && ach.CheckRoutingNumber(text) == nil
}
