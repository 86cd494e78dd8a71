package statement

import (
	"regexp"
	"slices"
	"strings"
)

// duplicateCodes refuse a second copy of a file, a batch or a transfer.
var duplicateCodes = []string{"AM05", "DU01", "DU02", "DU03", "DU04", "DU05", "DUPL", "RF01", "R24"}

// duplicateWords are how banks say the same under a code of their own, in English, German, French, Dutch, Spanish and
// Italian.
var duplicateWords = regexp.MustCompile(`(?i)dupli[ck]a|doppel|doublon|dubbel`)

func (r Reason) isDuplicate() bool {
	return slices.Contains(duplicateCodes, strings.ToUpper(r.Code)) || duplicateWords.MatchString(r.Code+" "+r.Text)
}

var codeShape = regexp.MustCompile(`^[A-Z0-9][A-Z0-9_.-]{0,11}$`)

// PlainCode returns the code if it is only that. A bank's own may be any text, and so may name a person or an account.
func (r Reason) PlainCode() string {
	code := strings.ToUpper(strings.TrimSpace(r.Code))
	if !codeShape.MatchString(code) {
		return ""
	}
	return code
}

// Meaning returns the code in words, or nothing if it is not known.
func (r Reason) Meaning() string { return meanings[r.PlainCode()] }

var meanings = map[string]string{
	"AB05": "the payee's bank did not answer in time",
	"AB08": "the payee's bank is offline",
	"AC01": "the account number is wrong",
	"AC02": "our own account number is wrong",
	"AC03": "the payee's account number is wrong",
	"AC04": "the account is closed",
	"AC06": "the account is blocked",
	"AC07": "the payee's account is closed",
	"AG01": "the account does not take such transfers",
	"AG02": "the kind of transfer is not valid",
	"AM01": "the amount is zero",
	"AM02": "the amount is above a limit",
	"AM03": "the currency is not allowed",
	"AM04": "our account lacks the funds",
	"AM05": "it is a duplicate",
	"AM09": "the amount is not the one agreed",
	"AM10": "the control sum is wrong",
	"AM18": "the count of transfers is wrong",
	"BE01": "the name does not belong to the account",
	"BE04": "the payee's address is missing or wrong",
	"BE05": "the sender is not known",
	"BE06": "the payee is not known at that bank",
	"CNOR": "the payee's bank cannot be reached by this scheme",
	"CUST": "the customer asked for it",
	"DNOR": "our bank cannot be reached by this scheme",
	"DS02": "the order was canceled at the bank",
	"DT01": "the date is not valid",
	"DU01": "the file's message ID has been used before",
	"DU02": "the batch's ID has been used before",
	"DU03": "the transfer has been sent before",
	"DU04": "the transfer's reference has been used before",
	"DU05": "the instruction's ID has been used before",
	"DUPL": "it is a duplicate",
	"ED05": "the settlement failed",
	"FF01": "the file's format is not valid",
	"FOCR": "it was recalled",
	"FRAD": "fraud is suspected",
	"MD07": "the payee has died",
	"MS02": "the payee refused it",
	"MS03": "the bank gives no reason",
	"NARR": "the bank's own file has the reason",
	"RC01": "the BIC is wrong",
	"RF01": "the transfer's reference has been used before",
	"RR01": "the law requires our account or identification",
	"RR02": "the law requires our name or address",
	"RR03": "the law requires the payee's name or address",
	"RR04": "a regulation forbids it",
	"TM01": "it came after the cut-off time",

	"R01": "the account lacks the funds",
	"R02": "the account is closed",
	"R03": "there is no such account",
	"R04": "the account number is not valid",
	"R06": "our bank asked for it back",
	"R12": "the account has moved to another bank",
	"R13": "the routing number is not valid",
	"R14": "the payee's representative has died or cannot act",
	"R15": "the payee has died",
	"R16": "the account is frozen",
	"R17": "the payee's bank cannot process the entry, or finds it questionable",
	"R18": "the effective date is not valid",
	"R19": "the amount is not valid",
	"R20": "the account does not take payments",
	"R21": "the company ID is not valid",
	"R22": "the identification number is not valid",
	"R23": "the payee refused it",
	"R24": "it is a duplicate",
	"R25": "the addenda is not valid",
	"R26": "a required field is missing or wrong",
	"R27": "the trace number is not valid",
	"R28": "the routing number's check digit is wrong",

	"C01": "the account number has changed",
	"C02": "the routing number has changed",
	"C03": "the routing number and the account number have changed",
	"C04": "the payee's name has changed",
	"C05": "the account's type has changed",
	"C06": "the account number and the account's type have changed",
	"C07": "the routing number, the account number and the account's type have changed",
	"C09": "the identification number has changed",
	"C13": "the addenda's format is wrong",
}
