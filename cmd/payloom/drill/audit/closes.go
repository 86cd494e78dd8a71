package audit

// Close is a request to close every day up to its date.
type Close struct {
	ID          ID
	Key, Status string
	Date        ID
	Failure     string
}

// Seal is a closed day.
type Seal struct {
	Date, DayBefore    ID
	Transactions       int
	Hash, PreviousHash string
}

// checkCloses tests that every close completes, and that a day keeps the hash which a client was given for it.
func (a *auditor) checkCloses() {
	var latest ID
	for _, closing := range a.Books.Closes {
		latest = max(latest, closing.Date)
		seal, sealed := a.Books.Seals[closing.Date]
		switch {
		case closing.Status == "failed":
			a.report(Sealed, closing.ID, "the close of %s failed: %s", closing.Date, closing.Failure)
		case closing.Status == "completed" && !sealed:
			a.report(Sealed, closing.ID, "it has completed, and %s has no seal", closing.Date)
		case closing.Status == "running" && a.AtRest:
			a.report(NothingStuck, closing.ID, "it is still running")
		}
		for _, op := range a.actionsOn(closing.ID, LookAtClose) {
			if told, _ := op.Acknowledged(); told.Hash != "" && told.Hash != seal.Hash {
				a.report(Sealed, closing.Date, "a client was given the hash %s, and it has %q", told.Hash, seal.Hash)
			}
		}
	}
	for date := range a.Books.Seals {
		if date > latest {
			a.report(Sealed, date, "it is sealed, and nobody asked to close it")
		}
	}
}

// checkSeals tests that the seals form one chain, and that each transaction up to its end is under its day's seal.
func (a *auditor) checkSeals() {
	var first, last ID
	for date := range a.Books.Seals {
		if last = max(last, date); first == "" || date < first {
			first = date
		}
	}
	dated := map[ID]int{}
	for _, txn := range a.Books.Transactions {
		dated[txn.Date]++
		if _, sealed := a.Books.Seals[txn.Date]; !sealed && txn.Date < last {
			a.report(Sealed, txn.ID, "it is dated %s, which has no seal, and %s is closed", txn.Date, last)
		}
	}
	for date, seal := range a.Books.Seals {
		if dated[date] != seal.Transactions {
			a.report(Sealed, date, "it was sealed with %d transactions, and has %d", seal.Transactions, dated[date])
		}
		before, sealed := a.Books.Seals[seal.DayBefore]
		if seal.PreviousHash != before.Hash || !sealed && date != first {
			a.report(Sealed, date, "its seal does not follow that of the day before")
		}
	}
}
