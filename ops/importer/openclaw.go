package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/titanous/json5"

	"github.com/wxflow/wxflow/workers/config"
)

type openClawAccount struct {
	Name    string
	Enabled *bool
}

// OpenClaw reads the logins of OpenClaw's WeChat channel. It has no projects.
func OpenClaw() (Found, error) {
	root, err := place("~/.openclaw", "OPENCLAW_STATE_DIR", "CLAWDBOT_STATE_DIR")
	if err != nil {
		return Found{}, err
	}
	channel := filepath.Join(root, "openclaw-weixin")
	logins, err := readLogins(filepath.Join(channel, "accounts.json"), filepath.Join(channel, "accounts"))
	if err != nil {
		return Found{}, err
	}
	if len(logins) == 0 {
		oldest := filepath.Join(root, "credentials", "openclaw-weixin", "credentials.json")
		if _, err := os.Stat(oldest); err == nil {
			return Found{}, fmt.Errorf("%s does not say who owns the login, and only its owner may drive the agent%s", oldest, scanAgain)
		}
		return Found{}, fmt.Errorf("OpenClaw has no WeChat logins in %s; set OPENCLAW_STATE_DIR to its folder", channel)
	}
	settingsFile, err := place(filepath.Join(root, "openclaw.json"), "OPENCLAW_CONFIG")
	if err != nil {
		return Found{}, err
	}
	settings, err := readOpenClawAccounts(settingsFile)
	if err != nil {
		return Found{}, err
	}
	for i := range logins {
		l := &logins[i]
		chosen := settings[l.botID]
		l.name = chosen.Name
		if chosen.Enabled != nil && !*chosen.Enabled {
			l.skip, l.note = true, "it is disabled in "+settingsFile
		}
	}
	return Found{logins: logins}, nil
}

// readOpenClawAccounts reads the per-account settings, by bot id. People edit this file, and it is JSON5.
func readOpenClawAccounts(path string) (map[string]openClawAccount, error) {
	text, err := config.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var settings struct {
		Channels struct {
			Weixin struct{ Accounts map[string]openClawAccount } `json:"openclaw-weixin"`
		}
	}
	if err := json5.Unmarshal([]byte(text+"\n"), &settings); err != nil {
		return nil, fmt.Errorf("%s: not valid JSON5 (%w); mend it, or set OPENCLAW_CONFIG to a file that does not exist to import without names", path, err)
	}
	accounts := map[string]openClawAccount{}
	for id, account := range settings.Channels.Weixin.Accounts {
		accounts[rawID(id)] = account
	}
	return accounts, nil
}
