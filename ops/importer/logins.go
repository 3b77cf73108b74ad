package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wxflow/wxflow/workers/config"
)

const scanAgain = "; use `wxflow login` for it"

// readLogins reads the accounts that an index lists, oldest first, from the layout that both programs share.
func readLogins(index, folder string) ([]login, error) {
	ids, err := readOptional[[]string](index)
	if err != nil {
		return nil, err
	}
	var logins []login
	for _, id := range ids {
		id = strings.TrimSpace(id)
		if id == "" || strings.ContainsAny(id, `/\`) {
			return nil, fmt.Errorf("%s lists %q, which is not an account id; remove it there", index, id)
		}
		l, err := readLogin(folder, id)
		if err != nil {
			return nil, err
		}
		logins = append(logins, l)
	}
	return logins, nil
}

func readLogin(folder, id string) (login, error) {
	botID := rawID(id)
	file := func(suffix string) string {
		path := filepath.Join(folder, id+suffix)
		if _, err := os.Stat(path); err != nil {
			return filepath.Join(folder, botID+suffix) // as older versions of OpenClaw named it
		}
		return path
	}
	saved, errSaved := readOptional[struct{ Token, BaseURL, UserID, Name string }](file(".json"))
	sync, errSync := readOptional[struct {
		Cursor string `json:"get_updates_buf"`
	}](file(".sync.json"))
	tokens, errTokens := readOptional[map[string]string](file(".context-tokens.json"))
	if err := cmp.Or(errSaved, errSync, errTokens); err != nil {
		return login{}, err
	}
	l := login{name: saved.Name, botID: botID, userID: strings.TrimSpace(saved.UserID), credentials: config.Credentials{
		Token: strings.TrimSpace(saved.Token), BaseURL: strings.TrimSpace(saved.BaseURL), Cursor: sync.Cursor, ContextTokens: tokens,
	}}
	switch {
	case l.credentials.Token == "":
		l.skip, l.note = true, "there is no token in "+file(".json")+scanAgain
	case l.userID == "" && len(tokens) == 1:
		l.userID, l.note = slices.Collect(maps.Keys(tokens))[0], "who is the only user that it has talked to"
	}
	if l.userID == "" && !l.skip {
		l.skip, l.note = true, "its files do not say who owns it"+scanAgain
	}
	return l, nil
}

// rawID undoes OpenClaw's rewriting of "0a1b@im.bot" as "0a1b-im-bot".
func rawID(id string) string {
	for _, domain := range []string{"bot", "wechat"} {
		if local, ok := strings.CutSuffix(id, "-im-"+domain); ok {
			return local + "@im." + domain
		}
	}
	return id
}

// readOptional gives the zero value for a missing file.
func readOptional[T any](path string) (value T, err error) {
	text, err := config.ReadText(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return value, nil
	case err != nil:
		return value, err
	case strings.TrimSpace(text) == "":
		return value, fmt.Errorf("%s is empty; restore it from a backup, or delete it to import the rest", path)
	case strings.ContainsRune(text, utf8.RuneError):
		return value, fmt.Errorf("%s is not UTF-8; save it as UTF-8", path)
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return value, config.JSONError(path, text, err)
	}
	return value, nil
}

// place is the path in the first of the variables that is set, or else the fallback.
func place(fallback string, variables ...string) (string, error) {
	for _, name := range variables {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return config.AbsolutePath(value)
		}
	}
	return config.AbsolutePath(fallback)
}
