package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/payloom/payloom/console"
	"github.com/payloom/payloom/internal/base/calendar"
	"github.com/payloom/payloom/internal/staff/identity/operators"
)

const (
	// An address whose first load takes under half the limit is not loaded again.
	loadsEach, surelyFastMS = 3, pageLimitMS / 2
	// Of links that differ only in an ID, a date or a parameter's value, this many are followed.
	linksAlike = 4
)

// pageTime is how long one address took, from the request to the last byte.
type pageTime struct {
	Page     string  `json:"page"`
	Address  string  `json:"address"`
	MedianMS float64 `json:"median_ms"`
	FirstMS  float64 `json:"first_ms"`
	Unsummed bool    `json:"unsummed"` // it only offered to add its figures up
}

// crawler follows the console's links, and tries each list's filters. It knows no page, so it misses no new one.
type crawler struct {
	origin  string
	http    *http.Client
	typed   map[string][]string // what to try in a filter that offers no choices
	periods [][2]calendar.Date

	queue    []string
	insisted map[string]bool
	alike    map[string]int
	filtered map[string]bool // the pages whose filters have been tried
}

func signIn(ctx context.Context, origin string, who operators.Created) (*crawler, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	c := &crawler{
		origin: origin, http: &http.Client{Jar: jar, Timeout: time.Minute},
		insisted: map[string]bool{}, alike: map[string]int{}, filtered: map[string]bool{},
	}
	form := url.Values{"email": {who.Email}, "password": {who.Password}}
	_, err = c.fetch(ctx, http.MethodPost, console.Root+"/sign-in", form.Encode())
	return c, err
}

// insist adds addresses that are loaded, with their filters, however many like them there are.
func (c *crawler) insist(addresses ...string) {
	for _, address := range addresses {
		c.insisted[address] = true
		c.add(address)
	}
}

func (c *crawler) add(address string) bool {
	isNew := !slices.Contains(c.queue, address)
	if isNew {
		c.queue = append(c.queue, address)
	}
	return isNew
}

func (c *crawler) run(ctx context.Context) (times []pageTime, err error) {
	for next := 0; next < len(c.queue); next++ { //nolint:intrange // The queue grows as links are found.
		address, err := url.Parse(c.queue[next])
		if err != nil {
			return nil, err
		}
		took, page, err := c.time(ctx, address.RequestURI())
		if errors.Is(err, errNoPage) {
			continue
		} else if err != nil {
			return nil, err
		}
		took.Page = pageOf(address)
		times = append(times, took)
		c.followLinks(address, page)
		if name := took.Page + address.Query().Get("kind"); c.insisted[took.Address] || !c.filtered[name] {
			c.filtered[name] = true
			c.tryFilters(address, page)
		}
	}
	return times, nil
}

func (c *crawler) time(ctx context.Context, address string) (pageTime, *goquery.Document, error) {
	var took []float64
	var content []byte
	for range loadsEach {
		started := time.Now()
		var err error
		if content, err = c.fetch(ctx, http.MethodGet, address, ""); err != nil {
			return pageTime{}, nil, err
		}
		took = append(took, rounded(time.Since(started).Seconds()*1000))
		if took[0] < surelyFastMS {
			break
		}
	}
	measured := pageTime{Address: address, FirstMS: took[0], MedianMS: slices.Sorted(slices.Values(took))[len(took)/2]}
	if measured.MedianMS > pageLimitMS {
		say("  %.0f ms: %s", measured.MedianMS, address)
	}
	page, err := goquery.NewDocumentFromReader(bytes.NewReader(content))
	if err != nil {
		return measured, nil, err
	}
	measured.Unsummed = page.Find(`a[href*="totals=yes"]`).Length() > 0
	return measured, page, nil
}

// errNoPage is an answer that is a file.
var errNoPage = errors.New("that is no page to time")

func (c *crawler) fetch(ctx context.Context, method, address, form string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.origin+address, strings.NewReader(form))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case response.Header.Get("Content-Disposition") != "":
		return nil, errNoPage
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		// The page refuses what was typed into a filter, and somebody waits for that too.
	case status != http.StatusOK:
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	return io.ReadAll(response.Body)
}

var idOrDate = regexp.MustCompile(`_[0-9a-z]{26}\b|\d{4}-\d\d-\d\d`)

// pageOf cuts a path's IDs down to their prefixes.
func pageOf(address *url.URL) string {
	return "/" + strings.TrimLeft(idOrDate.ReplaceAllString(strings.TrimPrefix(address.Path, console.Root), "…"), "/")
}

func (c *crawler) followLinks(from *url.URL, page *goquery.Document) {
	for _, link := range page.Find("a[href]:not([rel=nofollow])").EachIter() {
		to, err := from.Parse(link.AttrOr("href", ""))
		if err != nil || to.Host != "" || !console.Serves(to.Path) || isFile(to) {
			continue
		}
		kind := fmt.Sprint(pageOf(to), slices.Sorted(maps.Keys(to.Query())))
		if c.alike[kind] < linksAlike && c.add(to.RequestURI()) {
			c.alike[kind]++
		}
	}
}

func isFile(address *url.URL) bool {
	return address.Query().Has("format") || address.Query().Has("file")
}

// tryFilters sets each filter alone, and each choice together with each typed value.
func (c *crawler) tryFilters(address *url.URL, page *goquery.Document) {
	var chosen, typed []url.Values
	for _, field := range page.Find("main form:not([method=post]) :not([type=hidden])[name]").EachIter() {
		name := field.AttrOr("name", "")
		for _, option := range field.Find(`option:not([value=""])`).EachIter() {
			chosen = append(chosen, url.Values{name: {option.AttrOr("value", "")}})
		}
		for _, value := range c.typed[name] {
			if field.Is("input") {
				typed = append(typed, url.Values{name: {value}})
			}
		}
		for _, period := range c.periods {
			if name == "from" && field.Is("[type=date]") {
				typed = append(typed, url.Values{"from": {string(period[0])}, "to": {string(period[1])}})
			}
		}
	}
	for _, choice := range append(chosen, nil) {
		for _, text := range append(typed, nil) {
			query := address.Query()
			maps.Copy(query, choice)
			maps.Copy(query, text)
			c.add((&url.URL{Path: address.Path, RawQuery: query.Encode()}).RequestURI())
		}
	}
}
