package filename_test

import (
	"mime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payloom/payloom/internal/files/filename"
)

func TestAUsersTextGivesANameNoFolderAndNoExtension(t *testing.T) {
	assert.Equal(t, "statement-etc-run-exe-acc_1",
		filename.Of("statement", "", `../etc/"run".exe`+"\r\n\u202e", "acc_1"))
	assert.Equal(t, "a-"+strings.Repeat("茶", 15)+"-z", filename.Of("a-"+strings.Repeat("茶", 255), "z"))
	assert.LessOrEqual(t, len(filename.Of(strings.Fields(strings.Repeat("word ", 99))...)), 200)
}

func TestAPeriodIsNamedByItsDays(t *testing.T) {
	zone := time.FixedZone("", 8*3600)
	day := func(n int) time.Time { return time.Date(2026, time.March, n, 0, 0, 0, 0, zone).UTC() }
	assert.Equal(t, "2026-03-01-to-2026-03-31", filename.Between(day(1), day(32), zone))
	assert.Equal(t, "2026-03-01", filename.Between(day(1), day(2), zone))
	assert.Equal(t, "through-2026-03-01", filename.Between(time.Time{}, day(2), zone))
}

func TestAnyNameMakesASoundHeader(t *testing.T) {
	assert.Equal(t, `attachment; filename="a-1.csv"`, filename.Disposition("a-1.csv"))
	for name, want := range map[string]string{
		"Müller-茶.csv": "Müller-茶.csv", "a\"; b=\\\r\n/.csv": "a___b_____.csv",
	} {
		_, parameters, err := mime.ParseMediaType(filename.Disposition(name))
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"filename": want}, parameters)
	}
}
