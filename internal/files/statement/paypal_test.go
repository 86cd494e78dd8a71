package statement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/files/statement"
)

const (
	paypalPayment = "pay01jq3v8z5kfa9t2m7c4xw6hbrd"
	paypalRefund  = "ref01jq3v8z5kfa9t2m7c4xw6hbre"

	paypalActivity = "\uFEFF" + `"Date","Time","TimeZone","Type","Status","Currency","Gross","Fee","Net","Transaction ID","Reference Txn ID","Invoice Number","Custom Number","Balance Impact"
"03/14/2026","05:00:00","PDT","General Currency Conversion","Completed","EUR","-970.00","0.00","-970.00","C1","P1","","","Debit"
"03/14/2026","05:00:00","PDT","Express Checkout Payment","Completed","EUR","1,000.00","-30.00","970.00","P1","","` + paypalPayment + `","","Credit"
"03/14/2026","05:00:00","PDT","General Currency Conversion","Completed","USD","1,067.00","0.00","1,067.00","C2","P1","","","Credit"
"03/14/2026","05:00:00","PDT","Shopping Cart Item","Completed","EUR","1,000.00","","","P1","","","","Memo"
"03/14/2026","06:00:00","PDT","Payment Refund","Completed","USD","-5.00","0.15","-4.85","R1","P1","` + paypalRefund + `","` + paypalPayment + `","Debit"
"03/14/2026","06:00:00","PDT","Reserve Hold","Completed","USD","-50.00","0.00","-50.00","H1","P1","","","Debit"
"03/14/2026","06:00:00","PDT","Express Checkout Payment","Denied","USD","9.00","0.00","9.00","P2","","","","Credit"
"03/14/2026","13:00:00","GMT","Chargeback","Completed","USD","-20.00","0.00","-20.00","D1","P1","` + paypalPayment + `","","Debit"
"03/14/2026","14:00:00","Europe/Berlin","General Withdrawal","Completed","USD","-100.00","0.00","-100.00","W1","","","","Debit"
"03/14/2026","15:00:00","GMT+02:00","General Payment","Completed","USD","-7.00","0.00","-7.00","G1","","","","Debit"
"03/14/2026","13:00:00","GMT","General Currency Conversion","Completed","USD","-11.00","0.00","-11.00","C3","","","","Debit"
`

	paypalSearch = `{"transaction_details": [
  {"transaction_info": {"transaction_id": "P1", "transaction_event_code": "T0006", "transaction_status": "S",
    "transaction_initiation_date": "2026-03-14T13:00:00+0100", "custom_field": "` + paypalPayment + `",
    "transaction_amount": {"currency_code": "HUF", "value": "500"}, "fee_amount": {"currency_code": "HUF", "value": "-20"}}},
  {"transaction_info": {"transaction_id": "B1", "transaction_event_code": "T0801", "transaction_status": "S",
    "transaction_initiation_date": "2026-03-14T12:00:00Z", "transaction_amount": {"currency_code": "USD", "value": "1.00"}}}
], "total_items": 2}`
)

func TestPayPalsActivityDownloadIsRead(t *testing.T) {
	t.Parallel()
	lines, err := readWith(paypalActivity, statement.Layout{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"payment|" + paypalPayment + "|P1|1000.00 EUR|33.00|2026-03-14 12:00",
		"refund|" + paypalRefund + "|R1|-5.00 USD|-0.15|2026-03-14 13:00",
		"dispute|" + paypalPayment + "|D1|-20.00 USD|0.00|2026-03-14 13:00",
		"withdrawal||W1|-100.00 USD|0.00|2026-03-14 13:00",
		"purchase||G1|-7.00 USD|0.00|2026-03-14 13:00",
		"conversion||C3/USD|-11.00 USD|0.00|2026-03-14 13:00",
	}, brief(lines))
	assert.Equal(t, money.Currency("USD").Of(1100_00), lines[0].Settled, "less its fee, what the conversion gave")
}

func TestPayPalsMonthlyStatementIsRead(t *testing.T) {
	t.Parallel()
	lines, err := readWith(`Date,Time,Time Zone,Description,Currency,Gross,Fee,Net,Balance,Transaction ID,Invoice ID,Reference Txn ID
14.03.2026,13:00:00,Europe/Berlin,Website Payment,EUR,"12,50","-0,50","12,00","12,00",P1,`+paypalPayment+`,
`, statement.Layout{})
	require.NoError(t, err)
	assert.Equal(t, []string{"payment|" + paypalPayment + "|P1|12.50 EUR|0.50|2026-03-14 12:00"}, brief(lines))
}

func TestPayPalsTransactionSearchIsRead(t *testing.T) {
	t.Parallel()
	lines, err := readWith(paypalSearch, statement.Layout{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"payment|" + paypalPayment + "|P1|500.00 HUF|20.00|2026-03-14 12:00",
		"T0801||B1|1.00 USD|0.00|2026-03-14 12:00",
	}, brief(lines))
}

func TestAFaultyPayPalFileSaysWhere(t *testing.T) {
	t.Parallel()
	for want, file := range map[string]string{
		"row 6, column Net: it states -4.86":      strings.Replace(paypalActivity, "-4.85", "-4.86", 1),
		`row 2, column TimeZone: "CST" is not`:    strings.Replace(paypalActivity, "PDT", "CST", 1),
		`row 2, column Time: "5 am" is not`:       strings.Replace(paypalActivity, "05:00:00", "5 am", 1),
		"it counts 3 transactions, but the file":  strings.Replace(paypalSearch, `items": 2`, `items": 3`, 1),
		"row 1: the file is damaged or cut short": paypalSearch[:len(paypalSearch)/2],
		"row 2: transaction_amount: 1.001 is fin": strings.Replace(paypalSearch, "1.00", "1.001", 1),
	} {
		_, err := readWith(file, statement.Layout{})
		assert.ErrorContains(t, err, want)
	}
}
