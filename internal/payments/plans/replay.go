package plans

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/base/money"
	"github.com/payloom/payloom/internal/base/wire"
)

// sale is one seller's share of a past payment, and what became of it.
type sale struct {
	Gross     int64
	PaidAt    time.Time
	SettledAt *time.Time
	Claims    []claim
}

// claim is the seller's gross part of a refund or a dispute.
type claim struct {
	Gross      int64      `json:"gross"`
	At         time.Time  `json:"at"`
	ReturnedAt *time.Time `json:"returned_at"` // if the refund came back, or the dispute was won
}

// treatment is what plans make of a sale.
type treatment struct {
	Fee        int64
	Kept       bool
	ChannelFee int64       // what the seller bears of it
	Settlement *Settlement // nil if nothing is held
}

// replay runs past sales under one choice of plans, a seller at a time and each seller's in order.
// Sellers take out their money as soon as it is available, so only what is held can cover a claim.
type replay struct {
	currency money.Currency
	zone     *time.Location
	dayEnds  []time.Time

	earned, channelFees, lost, recovered int64
	heldChanges                          []int64 // by day

	// Of the seller in hand.
	held, debt int64
	agenda     agenda
}

func newReplay(currency money.Currency, zone *time.Location, dayEnds []time.Time) *replay {
	return &replay{currency: currency, zone: zone, dayEnds: dayEnds, heldChanges: make([]int64, len(dayEnds))}
}

// share is a sale as it stands in a replay.
type share struct {
	grossLeft, feeLeft int64 // what claims have yet to take, and may yet give back
	overdrawn          int64 // what they have taken beyond the held parts
	pending, reserve   part
}

// part is held of a share. Its size is zero once it is freed.
type part struct{ size, held int64 }

// add takes a seller's next sale.
func (r *replay) add(sold sale, terms treatment) {
	r.runUntil(sold.PaidAt)
	s, net := &share{grossLeft: sold.Gross}, sold.Gross-terms.Fee
	if !terms.Kept {
		s.feeLeft = terms.Fee
	}
	r.happen(sold.PaidAt, func() {
		r.earned += terms.Fee
		if terms.Settlement == nil {
			r.pay(net)
			return
		}
		s.reserve.size = terms.Settlement.ReserveRate.Of(r.currency.Of(net)).Minor
		s.pending.size = net - s.reserve.size
		r.credit(s, net)
	})
	for _, each := range sold.Claims {
		r.planClaim(s, each)
	}
	if terms.ChannelFee > 0 && sold.SettledAt != nil {
		r.plan(*sold.SettledAt, claiming, func() {
			r.channelFees += terms.ChannelFee
			r.drawHeld(s, terms.ChannelFee)
		})
	}
	if terms.Settlement == nil {
		return
	}
	if pendingUntil, reservedUntil, known := terms.Settlement.releases(sold, r.zone); known {
		r.plan(pendingUntil, freeing, func() { r.free(&s.pending) })
		r.plan(reservedUntil, freeing, func() { r.free(&s.reserve) })
	}
}

// releases returns when the plan frees the parts of a sale, unless that waits for a statement line.
func (s Settlement) releases(sold sale, zone *time.Location) (pending, reserve time.Time, known bool) {
	switch {
	case s.OnPaid:
		pending = sold.PaidAt
	case sold.SettledAt != nil:
		pending = *sold.SettledAt
	default:
		return pending, reserve, false
	}
	if s.DelayDays > 0 {
		pending = calendar.Weekdays.Add(calendar.DateOf(pending, zone), s.DelayDays).Start(zone)
	}
	if reserve = sold.PaidAt.Add(time.Duration(s.ReserveDays) * 24 * time.Hour); reserve.Before(pending) {
		reserve = pending
	}
	return pending, reserve, true
}

func (r *replay) planClaim(s *share, c claim) {
	var gross, feeBack int64
	r.plan(c.At, claiming, func() {
		if gross = min(c.Gross, s.grossLeft); gross > 0 {
			feeBack = r.currency.Of(s.feeLeft).Allocate([]int64{gross, s.grossLeft - gross})[0].Minor
		}
		s.grossLeft, s.feeLeft, r.earned = s.grossLeft-gross, s.feeLeft-feeBack, r.earned-feeBack
		rest := r.drawHeld(s, gross-feeBack)
		s.overdrawn, r.debt = s.overdrawn+rest, r.debt+rest
	})
	if c.ReturnedAt != nil {
		r.plan(*c.ReturnedAt, returning, func() {
			s.grossLeft, s.feeLeft, r.earned = s.grossLeft+gross, s.feeLeft+feeBack, r.earned+feeBack
			r.credit(s, gross-feeBack)
		})
	}
}

// drawHeld takes from the pending part and then from the reserve, and returns what they lacked.
func (r *replay) drawHeld(s *share, minor int64) int64 {
	for _, p := range []*part{&s.pending, &s.reserve} {
		taken := min(minor, p.held)
		p.held, r.held, minor = p.held-taken, r.held-taken, minor-taken
	}
	return minor
}

// credit undoes drawing: it makes good what was overdrawn, and then fills the reserve and the pending part.
func (r *replay) credit(s *share, minor int64) {
	madeGood := min(minor, s.overdrawn)
	s.overdrawn, minor = s.overdrawn-madeGood, minor-madeGood
	for _, p := range []*part{&s.reserve, &s.pending} {
		given := min(minor, p.size-p.held)
		p.held, r.held, minor = p.held+given, r.held+given, minor-given
	}
	r.pay(madeGood + minor)
}

func (r *replay) free(p *part) {
	r.held -= p.held
	r.pay(p.held)
	*p = part{}
}

// pay makes money available. It repays the seller's debt, and the rest leaves.
func (r *replay) pay(minor int64) { r.debt -= min(minor, r.debt) }

// uncovered is what the seller owes beyond all that is held of it.
func (r *replay) uncovered() int64 { return max(0, r.debt-r.held) }

// happen does something, and counts its effects, unless it comes after the period.
func (r *replay) happen(at time.Time, do func()) {
	day, _ := slices.BinarySearchFunc(r.dayEnds, at.Add(time.Nanosecond), time.Time.Compare)
	if day == len(r.dayEnds) {
		return
	}
	held, uncovered := r.held, r.uncovered()
	do()
	r.heldChanges[day] += r.held - held
	r.lost += max(0, r.uncovered()-uncovered)
	r.recovered += max(0, uncovered-r.uncovered())
}

func (r *replay) plan(at time.Time, rank rank, do func()) {
	if at.Before(r.end()) {
		heap.Push(&r.agenda, step{at, rank, do})
	}
}

func (r *replay) end() time.Time { return r.dayEnds[len(r.dayEnds)-1] }

func (r *replay) runUntil(moment time.Time) {
	for len(r.agenda) > 0 && !r.agenda[0].at.After(moment) {
		next := heap.Pop(&r.agenda).(step)
		r.happen(next.at, next.do)
	}
}

// endSeller runs what is left of the seller in hand, and makes room for the next.
func (r *replay) endSeller() {
	r.runUntil(r.end())
	r.held, r.debt = 0, 0
}

func (r *replay) outcome() wire.PlanOutcome {
	var held, peak int64
	var sum decimal.Decimal
	for _, change := range r.heldChanges {
		held += change
		peak, sum = max(peak, held), sum.Add(decimal.NewFromInt(held))
	}
	average := sum.DivRound(decimal.NewFromInt(int64(len(r.dayEnds))), 0).IntPart()
	amount := func(minor int64) string { return r.currency.Of(minor).Decimal() }
	return wire.PlanOutcome{
		Earned: amount(r.earned), ChannelFees: amount(r.channelFees), AverageHeld: amount(average),
		PeakHeld: amount(peak), Lost: amount(r.lost), Recovered: amount(r.recovered),
	}
}

// rank orders the steps of one moment. A statement line passes on its fee before it frees its payment.
type rank int

const (
	claiming rank = iota
	returning
	freeing
)

type step struct {
	at   time.Time
	rank rank
	do   func()
}

// agenda is a heap of steps, with the earliest first.
type agenda []step

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(s any)   { *a = append(*a, s.(step)) }

func (a agenda) Less(i, j int) bool {
	return cmp.Or(a[i].at.Compare(a[j].at), cmp.Compare(a[i].rank, a[j].rank)) < 0
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
