package importer

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wxflow/wxflow/ops/manage"
	"github.com/wxflow/wxflow/workers/config"
)

const (
	piWXAccounts = ".local/share/pi-weixin-daemon/accounts/"
	piWXConfig   = ".config/pi-weixin-daemon/config.json"
	piWXState    = ".local/state/pi-weixin-daemon/"
	clawChannel  = ".openclaw/openclaw-weixin/"
)

type files map[string]string

func homeWith(t *testing.T, content files) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range slices.Concat(config.FolderVariables,
		[]string{"PI_WEIXIN_DATA_DIR", "PI_WEIXIN_STATE_DIR", "OPENCLAW_STATE_DIR", "CLAWDBOT_STATE_DIR", "OPENCLAW_CONFIG"}) {
		t.Setenv(name, "")
	}
	for name, text := range content {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o400))
	}
	return home
}

func imported(t *testing.T, source func() (Found, error), content files) (config.Folders, config.Registry, []Step) {
	folders := config.FoldersIn(filepath.Join(homeWith(t, content), "wx"))
	found, err := source()
	require.NoError(t, err)
	steps, edit := found.Plan(folders, config.Registry{}, time.Now())
	_, err = manage.Change(t.Context(), folders, edit)
	require.NoError(t, err)
	registry, err := config.LoadRegistry(folders)
	require.NoError(t, err)
	return folders, registry, steps
}

func TestPiWXBringsCursorTokensAndSessions(t *testing.T) {
	folders, registry, _ := imported(t, PiWX, files{
		piWXAccounts + "accounts.json":                "\ufeff[\"a@im.bot\"]\r\n",
		piWXAccounts + "a@im.bot.json":                `{"token":"t","baseUrl":"https://base.example","userId":"u","name":"小王"}`,
		piWXAccounts + "a@im.bot.sync.json":           `{"get_updates_buf":"cursor"}`,
		piWXAccounts + "a@im.bot.context-tokens.json": `{"u":"context"}`,
		piWXAccounts + "orphan@im.bot.json":           `{"token":"t","userId":"other"}`,
		piWXState + "weixin/accounts.json":            `["older@im.bot"]`,
		piWXConfig: `{"version":2,"projects":{"moved":{"cwd":"~"},"old":{"cwd":"~","defaultSessionId":"s-old"},
			"web":{"cwd":"~","accounts":["a@im.bot"],"enabled":true}}}`,
		piWXState + "projects.json": `{"projects":{"web":{"cwd":"~","defaultSessionId":"s-web"},"moved":{"cwd":"/before","defaultSessionId":"s-moved"}}}`,
	})
	assert.Equal(t, []string{"小王"}, registry.AccountNames())
	credentials, err := config.LoadCredentials(folders, "a@im.bot")
	require.NoError(t, err)
	assert.Equal(t, config.Credentials{Token: "t", BaseURL: "https://base.example", Cursor: "cursor", ContextTokens: map[string]string{"u": "context"}}, credentials)
	sessions := map[string]string{}
	for _, project := range registry.Projects {
		sessions[project.Name] = project.ImportedSession
	}
	assert.Equal(t, map[string]string{"web": "s-web", "old": "s-old", "moved": ""}, sessions)
	web, _ := registry.ProjectOf("小王")
	assert.True(t, web.Enabled)
	assert.Equal(t, config.SendersOwner, web.Senders)
}

func TestPiWXOldLayoutWithTwoLoginsOfOneUser(t *testing.T) {
	_, registry, _ := imported(t, PiWX, files{
		piWXState + "weixin/accounts.json":            `["old@im.bot","new@im.bot"]`,
		piWXState + "weixin/accounts/old@im.bot.json": `{"token":"dead","userId":"u"}`,
		piWXState + "weixin/accounts/new@im.bot.json": `{"token":"live","userId":"u"}`,
		piWXConfig: `{"version":2,"projects":{"web":{"cwd":"~","accounts":["old@im.bot"]}}}`,
	})
	assert.Equal(t, []string{"new"}, registry.AccountNames())
	assert.Equal(t, []string{"new"}, registry.Projects[0].Accounts)
}

func TestOpenClawNamesIDsAndOwners(t *testing.T) {
	_, registry, steps := imported(t, OpenClaw, files{
		clawChannel + "accounts.json":                         `["a-im-bot","b-im-bot","c-im-bot","d-im-bot"]`,
		clawChannel + "accounts/a@im.bot.json":                `{"token":"t","userId":"ann"}`,
		clawChannel + "accounts/b-im-bot.json":                `{"token":"t"}`,
		clawChannel + "accounts/b-im-bot.context-tokens.json": `{"bob":"c"}`,
		clawChannel + "accounts/c-im-bot.json":                `{"token":"t"}`,
		clawChannel + "accounts/c-im-bot.context-tokens.json": `{"cat":"c","dan":"c"}`,
		clawChannel + "accounts/d-im-bot.json":                `{"token":"t","userId":"eve"}`,
		".openclaw/openclaw.json": `// mine
			{gateway: {port: 18789, hosts: ['x',]}, /* the channel */ channels: {'openclaw-weixin': {accounts: {
				"a-im-bot": {name: 'home',}, "d-im-bot": {enabled: false}}}}} // end`,
	})
	owners := map[string]string{}
	for _, account := range registry.Accounts {
		owners[account.Name] = account.BotID + " " + account.UserID
	}
	assert.Equal(t, map[string]string{"home": "a@im.bot ann", "b": "b@im.bot bob"}, owners)
	assert.Contains(t, steps[2].Detail, "do not say who owns it")
	assert.Contains(t, steps[3].Detail, "disabled")
}

func TestADamagedFileStopsTheImportAndIsNamed(t *testing.T) {
	for want, damage := range map[string]files{
		"a.json:2: not valid JSON":           {piWXAccounts + "a.json": "{\n\"token\":\"secret"},
		"a.sync.json:1: a JSON number":       {piWXAccounts + "a.sync.json": `{"get_updates_buf":1}`},
		"config.json is empty":               {piWXConfig: ""},
		"a.json is not UTF-8":                {piWXAccounts + "a.json": "{\"token\":\"secret\",\"name\":\"\xd0\xa1\xcd\xf5\"}"},
		`"../a", which is not an account id`: {piWXAccounts + "accounts.json": `["../a"]`},
		"config.json has format version 3":   {piWXConfig: `{"version":3}`},
	} {
		content := files{piWXAccounts + "accounts.json": `["a"]`}
		maps.Copy(content, damage)
		homeWith(t, content)
		_, err := PiWX()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func FuzzOpenClawSettings(f *testing.F) {
	f.Add(`{channels: {'openclaw-weixin': {accounts: {a: {name: "x", enabled: true,}}}}} // end`)
	path := filepath.Join(f.TempDir(), "openclaw.json")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if _, err := readOpenClawAccounts(path); err != nil {
			require.ErrorContains(t, err, path)
		}
	})
}
