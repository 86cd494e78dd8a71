package checkoutpage

import (
	"embed"
	"net/http"
	"slices"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"golang.org/x/text/language"
)

const (
	languageParameter = "lang"
	languageCookie    = "payloom_language"
)

// message names a text in the files of locales.
type message string

// tongue is a language that the page speaks.
type tongue struct {
	Code, Name string
	Tag        language.Tag
}

var (
	// The first is for buyers who ask for none of them.
	tongues = []tongue{{"en", "English", language.English}, {"zh", "中文", language.SimplifiedChinese}}
	matcher = language.NewMatcher([]language.Tag{tongues[0].Tag, tongues[1].Tag})

	//go:embed locales/*.json
	locales embed.FS
	bundle  = loadLocales()
)

func loadLocales() *i18n.Bundle {
	loaded := i18n.NewBundle(tongues[0].Tag)
	for _, each := range tongues {
		if _, err := loaded.LoadMessageFileFS(locales, "locales/"+each.Tag.String()+".json"); err != nil {
			panic(err) // They are part of the program.
		}
	}
	return loaded
}

// tongueOf returns the language that the buyer has switched to, or else the browser's. A switch is kept in a cookie,
// so that it outlasts the visit to a channel's page.
func tongueOf(w http.ResponseWriter, r *http.Request) tongue {
	withCode := func(code string) int {
		return slices.IndexFunc(tongues, func(each tongue) bool { return each.Code == code })
	}
	if n := withCode(r.URL.Query().Get(languageParameter)); n >= 0 {
		http.SetCookie(w, &http.Cookie{
			Name: languageCookie, Value: tongues[n].Code, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		return tongues[n]
	}
	if kept, err := r.Cookie(languageCookie); err == nil && withCode(kept.Value) >= 0 {
		return tongues[withCode(kept.Value)]
	}
	_, n := language.MatchStrings(matcher, r.Header.Get("Accept-Language"))
	return tongues[n]
}
