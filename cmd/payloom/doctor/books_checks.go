package doctor

import (
	"maps"
	"slices"
	"time"

	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/infra/config"
)

const startAfresh = "Give production a new database, and bring real data in with 'payloom import'."

func judgeSchema(f facts) Finding {
	if f.booksErr != nil {
		return found(Fail, "This build cannot use the schema: %v.", f.booksErr).
			advise("Run 'payloom migrate' and this command from the build that you deploy.")
	}
	return found(Pass, "The schema suits this build.")
}

func judgeRestore(f facts) Finding {
	switch {
	case f.books.restoring:
		return found(Fail, "A restore is in progress, so no money leaves.").
			advise("Run 'payloom restore check' until it passes, and then 'payloom restore resume'.")
	case f.books.uncompared:
		return found(Warn, "The database has restarted or moved, and no worker has yet seen whether it lost anything.").
			advise("Start a worker, and run this again.")
	}
	return found(Pass, "No restore is in progress.")
}

func judgeOrigin(f facts) Finding {
	if f.books.madeByUp {
		return found(Fail, "This database was made by 'payloom up', whose keys and passwords lie in its folder.").
			advise(startAfresh)
	}
	return found(Pass, "This database was not made by 'payloom up'.")
}

func judgeTestClock(f facts) Finding {
	if f.books.clockAhead > 0 {
		return found(Fail, "A test clock has moved this database %s ahead.", f.books.clockAhead.Round(time.Second)).
			advise(startAfresh)
	}
	return found(Pass, "No test clock has moved this database.")
}

func judgeScopes(f facts) Finding {
	if len(f.books.broadKeys) > 0 {
		return found(Warn, "These keys have both write and admin, so they can lift the rules that limit them: %s.",
			list(f.books.broadKeys)).
			advise("Make narrower ones with 'payloom keys create', and end these with 'payloom keys revoke'.")
	}
	return found(Pass, "No key can both move money and change the rules.")
}

func judgeFactors(f facts) Finding {
	var exposed, perhapsVouched []string
	for _, tenant := range slices.Sorted(maps.Keys(f.books.passwordOnly)) {
		vouches := func(provider config.IdentityProvider) bool { return provider.Tenant == tenant }
		if slices.ContainsFunc(f.file.Console.OIDC, vouches) {
			perhapsVouched = append(perhapsVouched, f.books.passwordOnly[tenant]...)
		} else {
			exposed = append(exposed, f.books.passwordOnly[tenant]...)
		}
	}
	switch {
	case !f.file.policy().CoversApprovers():
		return found(Fail, "A password alone is enough to approve a proposal.").
			advise("Remove console.require_second_factor, or set it to approver or a lower role.")
	case len(exposed) > 0:
		return found(Warn, "Whoever has the password of one of these can add their first second factor: %s.",
			list(exposed)).advise("Have each of them sign in, and add one.")
	case len(perhapsVouched) > 0:
		return found(Unchecked, "These have no second factor here, but may sign in through OpenID Connect: %s.",
			list(perhapsVouched)).
			advise("See that your provider asks for one, and that none of them has a password here.")
	}
	return found(Pass, "Every approver and admin needs a second factor beside a password, and has one.")
}

func judgePairs(f facts) Finding {
	switch {
	case f.books.tenants == 0:
		return found(Fail, "There is no tenant yet.").advise("Make one with 'payloom keys create', and add its staff.")
	case len(f.books.unpaired) > 0:
		return found(Fail, "No two people can approve for each other in these tenants: %s.", list(f.books.unpaired)).
			advise("Add approvers with 'payloom operators create', or untie one with 'payloom operators reset'.")
	}
	return found(Pass, "Every tenant has two people who can approve for each other.")
}

func judgeEncryption(f facts) Finding {
	switch {
	case f.file.keyring.IsEmpty():
		return found(Fail, "The configuration has no encryption_keys.").
			advise("Add one, as from 'openssl rand -base64 32', and keep a copy apart from the backups.")
	case len(f.books.unreadable) > 0:
		return found(Fail, "None of the encryption_keys opens some of what is stored in: %s.",
			list(f.books.unreadable)).advise("Put the missing key back, and give every process the same keys.")
	case len(f.books.underOlderKey) > 0:
		return found(Warn, "A rotation is unfinished, and an older key is still needed for: %s.",
			list(f.books.underOlderKey)).advise("Run 'payloom reencrypt' before you remove that key.")
	}
	return found(Pass, "The first encryption key opens the oldest and the newest of what is stored.")
}

func judgeSealKey(f facts) Finding {
	const keep = "Save what 'payloom seals key' prints, away from the database, and give it here as --public-key."
	switch unusable := f.books.sealKeyProblem; {
	case problem.Is(unusable, problem.NotFound) && f.KeptSealKey == nil:
		return found(Warn, "No seal key has been made yet.").advise(keep)
	case problem.Is(unusable, problem.InvalidState):
		return found(Fail, "No day can be closed: %v.", unusable).
			advise("Check encryption_keys. If they are right, run 'payloom verify --public-key' with your copy.")
	case f.KeptSealKey == nil:
		return found(Unchecked, "Seals are signed with key %s, but no copy of it was given.", f.books.sealKey.ID()).
			advise(keep)
	case *f.KeptSealKey != f.books.sealKey:
		return found(Fail, "The database does not have the seal key of which you gave a copy.").
			advise("If you rotated it, save the new one. If not, somebody has written to the database.")
	}
	return found(Pass, "Seals are signed with key %s, of which you have a copy.", f.books.sealKey.ID())
}
