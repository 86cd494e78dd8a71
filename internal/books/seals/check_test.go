package seals_test

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/books/seals"
)

var key = seals.NewPrivateKey()

func transfer(id, amount string) (fields seals.Fields) {
	for _, text := range []string{
		"shop", id, "1709251200000000", "2024-03-01", "direct", "cli", "", "两\nlines \"quoted\" <b>", "-", "-", "r", "{}",
		"shop", "0", "acct_a", "1709251200000000", "1", amount, "USD", "0", amount,
		"shop", "1", "acct_b", "1709251200000000", "1", "-" + amount, "USD", "0", amount,
	} {
		if text == "-" {
			fields = append(fields, nil)
		} else {
			fields = append(fields, &text)
		}
	}
	return fields
}

func sealOf(date calendar.Date, previous *string, transactions ...seals.Fields) seals.Seal {
	digest := seals.NewDigest()
	for _, fields := range transactions {
		digest.Add(fields)
	}
	seal := seals.Seal{
		Tenant: "shop", Date: date, Close: "close_1", ClosedAt: 1709337600000001, Report: `{"surplus": "1.00"}`,
		PreviousHash: previous,
	}
	seal.Transactions, seal.Digest = digest.Finish()
	seal.Hash = seal.Sum()
	return seal
}

func signed(by seals.PrivateKey, seal seals.Seal) []seals.Signature {
	return []seals.Signature{{Key: by.Public().ID(), Signature: by.Sign(seal.Claim())}}
}

func export(t *testing.T, seal seals.Seal, signatures []seals.Signature, transactions ...seals.Fields) string {
	var file bytes.Buffer
	w, err := seals.NewWriter(&file, seal, signatures)
	require.NoError(t, err)
	for _, fields := range transactions {
		require.NoError(t, w.Add(fields))
	}
	require.NoError(t, w.Finish())
	return file.String()
}

func faults(t *testing.T, file string) string {
	result, err := seals.Check(strings.NewReader(file), key.Public())
	require.NoError(t, err)
	return strings.Join(result.Faults, "\n")
}

func TestACheckNamesWhatDiffers(t *testing.T) {
	one, two, forged := transfer("txn_1", "100"), transfer("txn_2", "200"), transfer("txn_2", "900")
	seal, resealed := sealOf("2024-03-01", nil, one, two), sealOf("2024-03-01", nil, one, forged)
	good := signed(key, seal)
	sound := export(t, seal, good, one, two)
	assert.Empty(t, faults(t, sound))
	assert.Empty(t, faults(t, strings.ReplaceAll(sound, "\n", "\r\n")+"\r\n"))

	for says, file := range map[string]string{
		`line 3: transaction "txn_2" or one of its entries`: strings.Replace(sound, `"200"`, `"900"`, 1),
		"line 2: it is not a transaction":                   strings.Replace(sound, `"actor"`, `"note":"x","actor"`, 1),
		"line 3: it is not a transaction":                   sound[:len(sound)-10],
		"line 4: it is not a transaction: it has no id":     sound + "{}\n",
		"its report has been changed":                       strings.Replace(sound, "1.00", "2.00", 1),
		"sealed with 2 transactions, but the file has 1":    export(t, seal, good, one),
		"sealed with 2 transactions, but the file has 3":    export(t, seal, good, one, two, two),
		"do not give the digest":                            export(t, seal, good, one, forged),
		"their order":                                       export(t, seal, good, two, one),
		"is not for this tenant, date and hash":             export(t, resealed, good, one, forged),
		"the seal has no signature":                         export(t, resealed, nil, one, forged),
		"no signature of the given key": export(t, resealed, signed(seals.NewPrivateKey(), resealed), one,
			forged),
	} {
		assert.Contains(t, faults(t, file), says)
	}
}

func TestNoValueOfAnExportCanChangeUnnoticed(t *testing.T) {
	one := transfer("txn_1", "100")
	seal := sealOf("2024-03-01", new("before"), one)
	sound := export(t, seal, signed(key, seal), one)
	values := regexp.MustCompile(`"\w+":("|null)`).FindAllStringSubmatchIndex(sound, -1)
	require.Len(t, values, 43)
	for _, at := range values {
		edited := sound[:at[3]] + "1" + sound[at[3]:]
		if sound[at[2]] == 'n' {
			edited = sound[:at[2]] + `""` + sound[at[3]:]
		}
		result, err := seals.Check(strings.NewReader(edited), key.Public())
		assert.True(t, err != nil || len(result.Faults) > 0, sound[at[0]:at[1]])
	}
}

func TestALongListOfFaultsIsCut(t *testing.T) {
	seal := sealOf("2024-03-01", nil)
	found := faults(t, export(t, seal, signed(key, seal))+strings.Repeat("x\n", seals.MaxFaults+7))
	assert.Contains(t, found, "line "+strconv.Itoa(seals.MaxFaults+1)+":")
	assert.Contains(t, found, "\n7 more lines are not listed")
}

func TestOtherFilesAreRefused(t *testing.T) {
	for file, says := range map[string]string{
		"":                                     "format=jsonl",
		"Seal\ntenant,date\n":                  "format=jsonl",
		`{"date": "2024-03-01"}`:               "format=jsonl",
		`{"format": "payloom-day/2"}`:          `its format is "payloom-day/2"`,
		`{"format": "payloom-day/1"}`:          "its seal cannot be read",
		`{"format": "payloom-day/1", "ok": 1}`: "its seal cannot be read",
	} {
		_, err := seals.Check(strings.NewReader(file), key.Public())
		assert.ErrorContains(t, err, says, file)
	}
}

func TestDaysMustFollowOneAnother(t *testing.T) {
	first := sealOf("2024-02-28", nil)
	second := sealOf("2024-02-29", &first.Hash)
	third := sealOf("2024-03-01", &second.Hash)
	other := seals.Seal{Tenant: "other", Date: "2024-01-01"}
	assert.Empty(t, seals.CheckChain([]seals.Seal{third, first, other, second, first}))
	for says, chain := range map[string][]seals.Seal{
		"between it and 2024-02-28 are missing":  {first, third},
		"does not follow the hash of 2024-02-29": {sealOf("2024-02-29", nil), third},
		"does not follow the hash of 2024-02-28": {first, sealOf("2024-02-29", nil)},
		"different seals":                        {second, sealOf("2024-02-29", nil)},
	} {
		assert.Contains(t, strings.Join(seals.CheckChain(chain), "\n"), says)
	}
}

func TestKeysAreReadFromPEM(t *testing.T) {
	private, err := seals.ParsePrivateKey(key.PEM())
	require.NoError(t, err)
	for _, text := range []string{key.Public().PEM(), `{"public_key": ` + strconv.Quote(key.Public().PEM()) + `}`} {
		public, err := seals.ParsePublicKey([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, private.Public(), public)
	}

	_, err = seals.ParsePublicKey(key.PEM())
	assert.ErrorContains(t, err, "begins with -----BEGIN PUBLIC KEY-----")
	lines := strings.Split(key.Public().PEM(), "\n")
	_, err = seals.ParsePublicKey([]byte(strings.Join(slices.Replace(lines, 1, 2, "AAAA"), "\n")))
	assert.ErrorContains(t, err, "damaged")
}
