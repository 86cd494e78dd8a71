package upgrade

import (
	"maps"
	"net/url"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// collections are the lists of the earlier build that its demo and this test fill.
var collections = []string{
	"accounts", "transactions", "holds", "payments", "refunds", "transfers", "payouts", "disputes", "statements",
	"reconciliations", "breaks", "events", "webhook-endpoints", "deliveries", "delivery-attempts", "risk/rules",
	"risk/decisions", "approvals", "operators", "closes", "days", "audit", "keys",
}

// snapshot has every object under its path in the API.
type snapshot map[string]fields

func (p *platform) snapshot() snapshot {
	all := snapshot{"switches": p.get("switches")}
	for _, collection := range collections {
		objects := p.list(collection)
		require.NotEmpty(p.t, objects, collection)
		maps.Copy(all, objects)
		for path := range objects {
			switch collection {
			case "accounts":
				maps.Copy(all, p.list(path+"/entries"))
			case "days":
				all[path] = p.get(path)
			case "statements":
				all[path+"/original"] = fields{"content": string(p.download(path + "/original"))}
			}
		}
	}
	return all
}

func (p *platform) list(collection string) snapshot {
	objects := snapshot{}
	for query := "?limit=100"; ; {
		var page struct {
			Data       []jsontext.Value `json:"data"`
			HasMore    bool             `json:"has_more"`
			NextCursor string           `json:"next_cursor"`
		}
		require.NoError(p.t, json.Unmarshal(p.download(collection+query), &page))
		for _, item := range page.Data {
			object := flatten(p.t, item)
			name, hasID := object["id"]
			if !hasID {
				name = object["date"]
			}
			objects[collection+"/"+name] = object
		}
		if !page.HasMore {
			return objects
		}
		query = "?limit=100&cursor=" + url.QueryEscape(page.NextCursor)
	}
}

// The servers beside the API may come back on other ports.
var loopbackPort = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// announced matches the path and field of what CHANGELOG.md says that the upgrade changes. None of it is stored: an
// order links to all its runs, some breaks have further remedies, and more rules apply to the ledger.
var announced = regexp.MustCompile(
	`^((payments|refunds|transfers|payouts)/\w+ workflow_url|breaks/\w+ remedies/\d+|risk/rules/\w+ guards_ledger)$`)

// expectAllOf checks that every field of an earlier snapshot still has its value. Fields and objects may be added.
func (p *platform) expectAllOf(before snapshot) {
	after, compared := p.snapshot(), 0
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if !assert.NotNil(p.t, after[path], "%s is gone", path) {
			continue
		}
		for field, was := range before[path] {
			compared++
			is, kept := after[path][field]
			same := loopbackPort.ReplaceAllString(was, "") == loopbackPort.ReplaceAllString(is, "")
			if !kept || (!same && !announced.MatchString(path+" "+field)) {
				p.t.Errorf("%s: %s was %q, and is %q", path, field, was, is)
			}
		}
	}
	p.t.Logf("Compared %d fields of %d objects.", compared, len(before))
}
