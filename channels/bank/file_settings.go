package bank

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/files/payfile"
)

const maxHolidays = 1000

// fileSettings say what the bank wants of a remittance, and when it works.
type fileSettings struct {
	Format       payfile.Format    `yaml:"remittance_format"`
	BusinessDays string            `yaml:"business_days"`
	Holidays     []string          `yaml:"holidays"`
	CutOff       string            `yaml:"cut_off"`
	SEPA         payfile.SEPATerms `yaml:",inline"`
	ACH          payfile.ACHTerms  `yaml:",inline"`
}

func (s fileSettings) read(account wire.Pairs) (bank payfile.Bank, err error) {
	bank = payfile.Bank{Format: cmp.Or(s.Format, payfile.CSV), SEPA: s.SEPA, ACH: s.ACH}
	if !slices.Contains(payfile.Formats, bank.Format) {
		return bank, fmt.Errorf("remittance_format %.40q is not one of %v", s.Format, payfile.Formats)
	}
	if bank.Account, err = bank.Format.ReadAccount("account", account); err != nil {
		return bank, err
	}
	if bank.Days, err = s.businessDays(); err != nil {
		return bank, err
	}
	if s.CutOff != "" {
		if bank.CutOff, err = timeOfDay("cut_off", s.CutOff); err != nil {
			return bank, err
		}
		if bank.CutOff == 0 {
			return bank, errors.New("cut_off must be after 00:00: leave it out if the bank takes files all day")
		}
	}
	return bank, s.checkTerms()
}

func (s fileSettings) checkTerms() error {
	switch {
	case s.Format != payfile.NACHA && s.ACH != payfile.ACHTerms{}:
		return errors.New("company_id, bank_name, immediate_origin and offset need remittance_format: nacha")
	case !s.Format.IsSEPA() && s.SEPA != payfile.SEPATerms{}:
		return errors.New("address and batch_booking need a pain.001 as remittance_format")
	case s.Format == payfile.NACHA:
		return s.ACH.Check()
	default:
		return s.SEPA.Check()
	}
}

func (s fileSettings) businessDays() (days calendar.BusinessDays, err error) {
	switch unsaid := s.BusinessDays == ""; {
	case s.BusinessDays == "target2", unsaid && s.Format.IsSEPA():
		days = calendar.TARGET2
	case s.BusinessDays == "federal_reserve", unsaid && s.Format == payfile.NACHA:
		days = calendar.FederalReserve
	case s.BusinessDays == "weekdays", unsaid:
		days = calendar.Weekdays
	default:
		return days, fmt.Errorf("business_days %.40q is not target2, federal_reserve or weekdays", s.BusinessDays)
	}
	if len(s.Holidays) > maxHolidays {
		return days, fmt.Errorf("holidays may list at most %d days", maxHolidays)
	}
	holidays := make([]calendar.Date, len(s.Holidays))
	for n, text := range s.Holidays {
		if holidays[n], err = calendar.ParseDate(text); err != nil {
			return days, fmt.Errorf("holidays: %w", err)
		}
	}
	return days.Without(holidays...), nil
}

// timeOfDay returns how long after midnight the clocks show a time.
func timeOfDay(setting, text string) (time.Duration, error) {
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%s %.40q is not a time of day such as 15:30", setting, text)
	}
	return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, nil
}
