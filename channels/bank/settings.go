package bank

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
	"github.com/payloom/payloom/internal/files/statement"
	"github.com/payloom/payloom/internal/infra/config"
	"github.com/payloom/payloom/internal/payments/bankfolder"
)

const (
	// An order's channel is asked about it for 14 days.
	defaultOverdueDays, maxOverdueDays = 5, 13
	// Anything shorter would be found in innocent text.
	shortestWord = 3
)

type settings struct {
	// Account has the keys of a payout's destination.
	Account          wire.Pairs          `yaml:"account"`
	Currencies       []money.Currency    `yaml:"currencies"`
	StatementAccount string              `yaml:"statement_account"`
	WithdrawalsFrom  map[string][]string `yaml:"withdrawals_from"`
	Charges          []string            `yaml:"charges"`
	OverdueDays      int                 `yaml:"overdue_days"`
	Files            fileSettings        `yaml:",inline"`
	Folder           *folderSettings     `yaml:"folder"`

	paying  payfile.Bank
	folders bankfolder.Terms
}

func readSettings(given config.Settings) (settings, error) {
	s, err := config.DecodeSettings[settings](given)
	if err != nil {
		return s, err
	}
	if s.paying, err = s.Files.read(s.Account); err != nil {
		return s, fmt.Errorf("settings: %w", err)
	}
	s.StatementAccount, s.OverdueDays = cmp.Or(strings.TrimSpace(s.StatementAccount), s.paying.Account.Account),
		cmp.Or(s.OverdueDays, defaultOverdueDays)
	if s.OverdueDays < 1 || s.OverdueDays > maxOverdueDays {
		return s, fmt.Errorf("overdue_days must be from 1 to %d", maxOverdueDays)
	}
	if len(s.Currencies) == 0 {
		return s, errors.New("currencies must list what the account holds, such as [EUR]")
	}
	for n, code := range s.Currencies {
		if s.Currencies[n], err = money.ParseCurrency(string(code)); err != nil {
			return s, fmt.Errorf("currencies: %w", err)
		}
	}
	paysIn := s.Currencies
	if only := s.paying.Format.Currency(); only != "" {
		if paysIn = []money.Currency{only}; !s.holds(only) {
			return s, fmt.Errorf("currencies must have %s, as %s pays in nothing else", only, s.paying.Format)
		}
	}
	if s.folders, err = s.Folder.read(paysIn); err != nil {
		return s, err
	}
	return s, cmp.Or(checkWords("charges", s.Charges), s.checkSenders())
}

func (s settings) checkSenders() error {
	names := slices.Sorted(maps.Keys(s.WithdrawalsFrom))
	for _, name := range names {
		words := s.WithdrawalsFrom[name]
		if len(words) == 0 {
			return fmt.Errorf("withdrawals_from.%s must list the words that the bank's lines for it have", name)
		}
		if err := checkWords("withdrawals_from."+name, words); err != nil {
			return err
		}
	}
	for _, name := range names {
		for _, other := range names {
			for _, word := range s.WithdrawalsFrom[name] {
				if other != name && statement.Says(word, s.WithdrawalsFrom[other]...) {
					return fmt.Errorf("withdrawals_from: a line with %q could be from %s or from %s", word, name, other)
				}
			}
		}
	}
	return nil
}

func checkWords(setting string, words []string) error {
	for _, word := range words {
		if utf8.RuneCountInString(strings.Join(strings.Fields(word), "")) < shortestWord {
			return fmt.Errorf("%s: %q has fewer than %d characters", setting, word, shortestWord)
		}
	}
	return nil
}

func (s settings) holds(currency money.Currency) bool { return slices.Contains(s.Currencies, currency) }
