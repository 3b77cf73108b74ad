package embedded

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	entryPath    = "/enter"
	linkLifetime = time.Hour
)

// gate passes on only the requests of a browser that has opened a one-time link.
type gate struct {
	next    http.Handler
	session string

	mu       sync.Mutex
	expiries map[string]time.Time
}

func newGate(next http.Handler) *gate {
	return &gate{next: next, session: rand.Text(), expiries: map[string]time.Time{}}
}

func (g *gate) newLink() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.expiries, func(_ string, expiry time.Time) bool { return time.Now().After(expiry) })
	code := rand.Text()
	g.expiries[code] = time.Now().Add(linkLifetime)
	return entryPath + "?code=" + code
}

func (g *gate) redeem(code string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	expiry := g.expiries[code]
	delete(g.expiries, code)
	return time.Now().Before(expiry)
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Frame-Options", "SAMEORIGIN")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")

	host := url.URL{Host: r.Host}
	if !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host.Hostname()) || fromAnotherSite(r) {
		http.Error(w, `This page is for its own machine only; run "wxflow ui" there.`, http.StatusForbidden)
		return
	}
	// Browsers keep cookies by host, so the port in the name keeps two installations apart.
	cookieName := "wxflow_ui_" + host.Port()
	entering := r.URL.Path == entryPath
	if entering && r.Method == http.MethodGet && g.redeem(r.URL.Query().Get("code")) {
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: g.session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	} else if cookie, err := r.Cookie(cookieName); err != nil || !sameSecret(cookie.Value, g.session) {
		http.Error(w, `This page needs a fresh link; run "wxflow ui".`, http.StatusUnauthorized)
		return
	}
	if entering {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	// The UI's connection adds the token, and a forwarded header would hide it.
	r.Header.Del("Authorization")
	g.next.ServeHTTP(w, r)
}

// fromAnotherSite counts another port of this machine as foreign too. Following a link is allowed,
// since the page that holds the link learns nothing by it.
func fromAnotherSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return (site == "cross-site" || site == "same-site") && !followsLink
}
